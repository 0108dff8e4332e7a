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
LONGEST_SUBJECT_CLAIM = 255


def new_project_id() -> str:
    return uuid4().hex


def digest_of(secret: str) -> str:
    """Secrets here are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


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
    """Changes stacks, and may see their secrets."""
    ADMIN = "admin"
    """Also decides who is in the project, and which clouds and webhooks it has."""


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

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN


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
        """Every request asks, and a filter costs more than the same check in Python."""
        for token in self.select_related("membership__user", "membership__project").filter(
            digest=digest_of(secret)
        ):
            if token.expires_at > timezone.now() and token.membership.user.is_active:
                return token
        return None

    def revocable_by(self, actor: Membership) -> models.QuerySet["Token"]:
        if actor.is_admin:
            return self.filter(membership__project_id=actor.project_id)
        return self.filter(membership=actor)


class Token(models.Model):
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, help_text="What it is for.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField()

    objects: ClassVar[TokenManager] = TokenManager()

    def __str__(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        return f"{self.name}, of {self.membership.user}"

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


class Identity(models.Model):
    """Who a user is to an OpenID Connect provider. Only this pair is never given to someone else."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=1_000)
    subject = models.CharField(max_length=LONGEST_SUBJECT_CLAIM, help_text="The provider's `sub` claim.")

    class Meta:
        verbose_name_plural = "identities"
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_per_identity")]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class AuditAction(models.TextChoices):
    SIGNED_IN = "signed-in", "signed in"
    FAILED_SIGN_IN = "failed-sign-in", "failed to sign in"
    SIGNED_OUT = "signed-out", "signed out"
    CHANGED_PASSWORD = "changed-password", "changed their password"
    MADE_TOKEN = "made-token", "made a token"
    REVOKED_TOKEN = "revoked-token", "revoked a token"
    GAVE_ROLE = "gave-role", "gave a role"
    REMOVED_MEMBER = "removed-member", "removed a member"
    ADDED_CLOUD = "added-cloud", "added a cloud"
    RENEWED_CLOUD = "renewed-cloud", "renewed a cloud's credentials"
    CHOSE_CLOUD = "chose-cloud", "chose the default cloud"
    REMOVED_CLOUD = "removed-cloud", "removed a cloud"
    ADDED_WEBHOOK = "added-webhook", "added a webhook"
    REMOVED_WEBHOOK = "removed-webhook", "removed a webhook"
    SCHEDULED_CHECKS = "scheduled-checks", "scheduled the checks for drift"
    CHANGED_STACK = "changed-stack", "changed a stack"
    PROTECTED = "protected", "protected a stack or its resources"
    UNPROTECTED = "unprotected", "lifted a protection"
    CHANGED_SOFTWARE = "changed-software", "changed a software config or deployment"
    SIGNALLED = "signalled", "signalled a resource"
    INSPECTED = "inspected", "inspected a Heat stack"
    REVEALED = "revealed", "revealed secrets"


class AuditEntry(models.Model):
    """Who did what. An entry holds names, so that it outlives the user and the thing."""

    time = models.DateTimeField(default=timezone.now, db_index=True)
    username = models.CharField("who", max_length=150, blank=True)
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="audit_entries")
    deed = models.CharField(max_length=32, choices=AuditAction)
    subject = models.TextField(blank=True)
    address = models.CharField(max_length=64, blank=True, help_text="Where a sign-in came from.")
    claim = models.CharField(
        max_length=64, blank=True, help_text="A keyed hash of the name that a sign-in was tried with."
    )

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "audit entries"
        indexes = [models.Index(fields=["deed", "time"])]

    def __str__(self) -> str:
        return f"{self.username or 'Someone'} {self.get_deed_display()}"
