import hashlib
import secrets
from datetime import timedelta
from typing import ClassVar
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

DEFAULT_PROJECT = "default"


def new_project_id() -> str:
    return uuid4().hex


def digest_of(secret: str) -> str:
    """Secrets here are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class ProjectManager(models.Manager["Project"]):
    def default(self) -> "Project":
        return self.get_or_create(name=DEFAULT_PROJECT)[0]


class Project(models.Model):
    id = models.CharField(primary_key=True, max_length=64, default=new_project_id, editable=False)
    name = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects: ClassVar[ProjectManager] = ProjectManager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    READER = "reader"
    """Sees stacks with their secrets masked, and changes nothing."""
    MEMBER = "member"
    ADMIN = "admin"


class Membership(models.Model):
    """A user in a project. Every operation is done as one."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role, default=Role.MEMBER)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_membership_each")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"

    @property
    def can_write(self) -> bool:
        return self.role != Role.READER


class TokenManager(models.Manager["Token"]):
    def issue(
        self, membership: Membership, name: str, lifetime: timedelta = timedelta(days=30)
    ) -> tuple["Token", str]:
        """Return a new token and its secret, which is not stored."""
        token = Token(membership=membership, name=name, expires_at=timezone.now() + lifetime)
        secret = token.new_secret()
        token.save()
        return token, secret

    def valid(self, secret: str) -> "Token | None":
        live = self.filter(
            digest=digest_of(secret), expires_at__gt=timezone.now(), membership__user__is_active=True
        )
        return live.select_related("membership__user", "membership__project").first()


class Token(models.Model):
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, help_text="What it is for.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField()

    objects: ClassVar[TokenManager] = TokenManager()

    def __str__(self) -> str:
        return self.name

    def new_secret(self) -> str:
        secret = f"ow_{secrets.token_urlsafe(32)}"
        self.digest = digest_of(secret)
        return secret


class SignInLinkManager(models.Manager["SignInLink"]):
    def issue(self, user: User, lifetime: timedelta = timedelta(hours=1)) -> str:
        secret = secrets.token_urlsafe(32)
        self.filter(expires_at__lte=timezone.now()).delete()
        self.create(user=user, digest=digest_of(secret), expires_at=timezone.now() + lifetime)
        return secret

    def redeem(self, secret: str) -> User | None:
        """Use a link up. Of two requests with one link, only one gets its user."""
        live = self.filter(digest=digest_of(secret), expires_at__gt=timezone.now(), user__is_active=True)
        link = live.select_related("user").first()
        return link.user if link and self.filter(pk=link.pk).delete()[0] else None


class SignInLink(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    objects: ClassVar[SignInLinkManager] = SignInLinkManager()

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"
