"""What the local cloud offers to every project. An administrator edits these in the admin console."""

from typing import Any

from django.db import models

from orchweb.cloud.local.catalogue import QUOTAS, LocalCatalogue
from orchweb.database.compiled import compiled


class Named(models.Model):
    name = models.CharField(max_length=255, unique=True)

    class Meta:
        abstract = True
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class LocalFlavor(Named):
    vcpus = models.PositiveIntegerField("cores", default=1)
    ram = models.PositiveIntegerField("memory in MB", default=512)
    disk = models.PositiveIntegerField("disk in GB", default=1)

    class Meta:
        ordering = ["pk"]


class LocalImage(Named):
    """While there are none, any name is taken for an image."""


class LocalKey(Named):
    """While there are none, any name is taken for a key pair."""


class LocalQuota(Named):
    name = models.CharField(max_length=255, unique=True, choices=[(name, name) for name in QUOTAS])
    limit = models.PositiveIntegerField(help_text="For each project. ram is in MB.")


@compiled
def _flavors() -> models.QuerySet[LocalFlavor, Any]:
    return LocalFlavor.objects.values("id", "name", "vcpus", "ram", "disk")


@compiled
def _images() -> models.QuerySet[LocalImage, str]:
    return LocalImage.objects.values_list("name", flat=True)


@compiled
def _keys() -> models.QuerySet[LocalKey, str]:
    return LocalKey.objects.values_list("name", flat=True)


@compiled
def _quotas() -> models.QuerySet[LocalQuota, tuple[str, int]]:
    return LocalQuota.objects.values_list("name", "limit")


def local_catalogue() -> LocalCatalogue:
    flavors = [{**flavor, "id": str(flavor["id"])} for flavor in _flavors()]
    return LocalCatalogue(flavors, _images(), _keys(), dict(_quotas()))
