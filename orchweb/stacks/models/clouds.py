"""The OpenStack clouds that a project has added."""

from django.db import models
from django.utils import timezone

from orchweb.accounts.models import Project
from orchweb.stacks.fields import EncryptedField

LOCAL = "local"
"""The name of the built-in cloud, which every project has, and which has no row."""


class CloudAccount(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="clouds")
    name = models.CharField(max_length=64)
    auth_url = models.TextField()
    region = models.TextField(blank=True)
    tenant_id = models.TextField(help_text="The id of the project in the cloud's own Keystone.")
    credentials = EncryptedField(default=dict, help_text="The fields of a `cloud.openstack.account.Account`.")
    is_default = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_cloud_per_name"),
            models.UniqueConstraint(
                fields=["project"], condition=models.Q(is_default=True), name="one_default_cloud"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def allowed_hosts(self) -> list[str]:
        return list(self.credentials.get("hosts", ()))
