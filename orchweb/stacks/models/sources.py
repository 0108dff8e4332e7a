"""The files and parameters that operations ran with."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import ClassVar

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from orchweb.engine.blueprint.model import Blueprint
from orchweb.stacks.fields import EncryptedField

SOURCES_LINGER = timedelta(days=1)
"""A file that no revision names is kept this long after its last use, since one may be about to."""


def digest_of(text: str) -> str:
    """The digest is keyed, or it would confirm a guess at a file that holds a password."""
    return salted_hmac("orchweb.source", text.encode(errors="surrogatepass"), algorithm="sha256").hexdigest()


class SourceFile(models.Model):
    """A file's text, stored once however many stacks use it."""

    digest = models.CharField(primary_key=True, max_length=64)
    text = EncryptedField()
    used_at = models.DateTimeField(default=timezone.now, help_text="To within half a day.")

    def __str__(self) -> str:
        return self.digest

    @classmethod
    def keep(cls, files: Mapping[str, str]) -> dict[str, str]:
        """Store texts by name, and return their digests by name."""
        digests = {name: digest_of(text) for name, text in files.items()}
        texts = {digest: files[name] for name, digest in digests.items()}
        safe = cls.objects.filter(pk__in=texts, used_at__gt=timezone.now() - SOURCES_LINGER / 2)
        wanted = sorted(texts.keys() - set(safe.values_list("pk", flat=True)))  # One order, so no deadlock.
        SourceFile.objects.bulk_create(
            [SourceFile(digest, texts[digest]) for digest in wanted],
            update_conflicts=True,
            unique_fields=["digest"],
            update_fields=["used_at"],
        )
        return digests


class RevisionManager(models.Manager["Revision"]):
    def store(self, blueprint: Blueprint, uploaded: Collection[str] | None = None) -> "Revision":
        """`uploaded` names the files that a user sent or dropped, if the rest came from the stack."""
        return self.create(
            uploaded=None if uploaded is None else sorted(uploaded),
            files=SourceFile.keep(blueprint.files),
            template=blueprint.template,
            environments=list(blueprint.environments),
            operator_environments=list(blueprint.operator_environments),
            parameters=dict(blueprint.parameters),
            relative=blueprint.relative,
            strict=blueprint.strict,
            ignore=list(blueprint.ignore),
        )


class Revision(models.Model):
    """A stored `Blueprint`. It never changes, so a trace points into the text as it was."""

    files = models.JSONField(help_text="The digest of each file, by name.")
    template = models.TextField()
    environments = models.JSONField(default=list)
    operator_environments = models.JSONField(default=list)
    parameters = EncryptedField(default=dict)
    relative = models.BooleanField(default=True)
    strict = models.BooleanField(default=False)
    ignore = models.JSONField(default=list)
    uploaded = models.JSONField(
        null=True, help_text="Null if all files were uploaded, or else the names of those that were."
    )
    upload_assumed = models.BooleanField(default=False, help_text="It is older than the record of uploads.")

    objects: ClassVar[RevisionManager] = RevisionManager()

    def __str__(self) -> str:
        return f"Revision {self.pk} of {self.template}"

    def text_of(self, name: str) -> str | None:
        return SourceFile.objects.get(pk=self.files[name]).text if name in self.files else None

    def load(self) -> Blueprint:
        sources = SourceFile.objects.in_bulk(set(self.files.values()))
        return Blueprint(
            {name: sources[digest].text for name, digest in self.files.items()},
            self.template,
            self.environments,
            self.parameters,
            self.relative,
            self.strict,
            self.ignore,
            self.operator_environments,
        )
