"""Checks the secret key against the database, and moves what is stored to a new key."""

from collections.abc import Iterator
from contextlib import contextmanager

from cryptography.fernet import InvalidToken
from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model

from orchweb.config import ConfigError
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.fields import EncryptedField, EncryptedIdField
from orchweb.stacks.models import Keyring, Revision, SourceFile
from orchweb.stacks.models.sources import digest_of
from orchweb.stacks.storage.vacuum import vacuum


@contextmanager
def decrypting() -> Iterator[None]:
    """Explain a failure to decrypt what the database holds."""
    try:
        yield
    except InvalidToken:
        raise ConfigError(
            "The database was written with another secret key. Set ORCHWEB_SECRET_KEY to that one or, "
            "to change keys, put it in ORCHWEB_OLD_SECRET_KEYS and run `orchweb rotate-key`."
        ) from None


@decrypting()
def require_right_key() -> None:
    """A process with another key would fail each stack that it took, and write what no other can read."""
    if not Keyring.objects.first():
        SourceFile.objects.first()  # The database may be older than its keyring.
        Keyring.objects.create(keys={"retired": []})


def rotate(*, revoke_guests: bool) -> int:
    """Encrypt everything with the current key, and return the number of rows. It can safely be run again."""
    local_cloud("").ledger.encrypt_again()
    with transaction.atomic():
        _rename_sources()
        count = sum(map(_encrypt_again, apps.get_models()))
        retired = set() if revoke_guests else set(Keyring.for_guests()) - {settings.SECRET_KEY}
        Keyring.objects.update(keys={"retired": sorted(retired)})
    if connection.vendor == "sqlite":  # The file's free pages still hold what the old key can read.
        vacuum()
    return count


def _encrypt_again(model: type[Model]) -> int:
    fields = model._meta.concrete_fields
    names = [field.name for field in fields if isinstance(field, EncryptedField | EncryptedIdField)]
    if not names:
        return 0
    rows = model._base_manager.order_by("pk")
    keys = list(rows.values_list("pk", flat=True))
    for start in range(0, len(keys), 200):
        for row in rows.filter(pk__in=keys[start : start + 200]).only(*names):
            rows.filter(pk=row.pk).update(**{name: getattr(row, name) for name in names})
    return len(keys)


def _rename_sources() -> None:
    """Digests are keyed too, and like files must go on having like digests."""
    renamed = {}
    for old in list(SourceFile.objects.values_list("pk", flat=True)):
        source = SourceFile.objects.get(pk=old)
        if (new := digest_of(source.text)) != old:
            SourceFile.objects.get_or_create(pk=new, defaults={"text": source.text})
            source.delete()
            renamed[old] = new
    for key, files in Revision.objects.values_list("pk", "files").iterator():
        Revision.objects.filter(pk=key).update(
            files={name: renamed.get(old, old) for name, old in files.items()}
        )
