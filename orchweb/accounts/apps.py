from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.db.models.signals import post_save


def _welcome_superuser(instance: Any, created: bool, raw: bool, **_: Any) -> None:
    from orchweb.accounts.members import welcome

    if created and instance.is_superuser and not raw:
        welcome(instance)


class AccountsConfig(AppConfig):
    name = "orchweb.accounts"

    def ready(self) -> None:
        from orchweb.accounts import sign_ins

        post_save.connect(_welcome_superuser, sender=settings.AUTH_USER_MODEL)
        user_logged_in.connect(sign_ins.record_success)
        user_logged_out.connect(sign_ins.on_logout)
        user_login_failed.connect(sign_ins.on_login_failed)
