from django.conf import settings
from django.db import models

from orchweb.stacks.fields import EncryptedField


class Keyring(models.Model):
    """One row. Being able to read it shows that a process has the database's key."""

    keys = EncryptedField(help_text="Under `retired`: the secret keys that were rotated out.")

    def __str__(self) -> str:
        return "Keyring"

    @classmethod
    def for_guests(cls) -> list[str]:
        """Every key that a guest's credential may come from, the current one first.

        A server keeps the signal URLs and polling keys that it booted with, however often the key is rotated.
        """
        retired = [key for ring in cls.objects.all() for key in ring.keys["retired"]]
        return [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS, *retired]
