"""The files and parameters that operations ran with."""

from typing import ClassVar

from django.db import models
from django.utils.crypto import salted_hmac

from orchweb.engine.blueprint import Blueprint
from orchweb.stacks.fields import EncryptedField


class SourceFile(models.Model):
    """A file's text, stored once however many stacks use it."""

    digest = models.CharField(primary_key=True, max_length=64)
    text = EncryptedField()

    def __str__(self) -> str:
        return self.digest


class RevisionManager(models.Manager["Revision"]):
    def store(self, blueprint: Blueprint) -> "Revision":
        # The digest is keyed, or it would confirm a guess at a file that holds a password.
        digests = {
            name: salted_hmac(
                "orchweb.source", text.encode(errors="surrogatepass"), algorithm="sha256"
            ).hexdigest()
            for name, text in blueprint.files.items()
        }
        stored = set(SourceFile.objects.filter(pk__in=digests.values()).values_list("pk", flat=True))
        new = [
            SourceFile(digest, blueprint.files[name])
            for name, digest in digests.items()
            if digest not in stored
        ]
        SourceFile.objects.bulk_create(new, ignore_conflicts=True)
        return self.create(
            files=digests,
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
