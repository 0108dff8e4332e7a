from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save


def _welcome_superuser(instance: Any, created: bool, raw: bool, **_: Any) -> None:
    from orchweb.accounts.models import Project, Role

    if created and instance.is_superuser and not raw:
        Project.objects.default().memberships.create(user=instance, role=Role.ADMIN)


class AccountsConfig(AppConfig):
    name = "orchweb.accounts"

    def ready(self) -> None:
        post_save.connect(_welcome_superuser, sender=settings.AUTH_USER_MODEL)
