"""What the local cloud offers to every project. An administrator edits these in the admin console."""

from django.db import models

from orchweb.cloud.local.catalogue import QUOTAS, LocalCatalogue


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


def local_catalogue() -> LocalCatalogue:
    rows = LocalFlavor.objects.values("id", "name", "vcpus", "ram", "disk")
    flavors = [{**flavor, "id": str(flavor["id"])} for flavor in rows]
    images, keys = (list(model.objects.values_list("name", flat=True)) for model in (LocalImage, LocalKey))
    return LocalCatalogue(flavors, images, keys, dict(LocalQuota.objects.values_list("name", "limit")))
