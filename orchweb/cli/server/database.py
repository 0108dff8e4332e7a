"""Makes the database ready for this release, or says why it cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.stacks.models.runs import HEARTBEAT, Worker
from orchweb.stacks.storage.key_rotation import decrypting, require_right_key
from orchweb.stacks.storage.vacuum import finish_upgrade

_MIGRATION_LOCK = int.from_bytes(b"orchweb")


@contextmanager
def using_database() -> Iterator[None]:
    try:
        yield
    except Error as error:
        name, reason = connection.settings_dict["NAME"], " ".join(str(error).split())
        raise CannotRunError(f"Cannot use the database {name}: {reason}") from error


def prepare_database() -> None:
    with using_database(), _one_at_a_time(), reading_settings():
        _refuse_later_release()
        with decrypting():
            call_command("migrate", verbosity=0, interactive=False)
        require_right_key()
        finish_upgrade()


def require_no_worker() -> None:
    """A worker that is stopping sends no heartbeat, yet writes until it ends and removes its row."""
    patience = timedelta(seconds=settings.STOP_SECONDS) + 3 * HEARTBEAT
    if worker := Worker.objects.filter(seen_at__gt=timezone.now() - patience).first():
        raise CannotRunError(
            f"The worker {worker} is alive, and may not have the new key. Stop it first. "
            f"If it has crashed, try again in {patience.total_seconds():.0f} seconds."
        )


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Several processes may start on PostgreSQL at once. The lock goes with the connection."""
    try:
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        yield
    finally:
        connection.close()


def _refuse_later_release() -> None:
    loader = MigrationLoader(connection)
    for app, name in sorted(set(loader.applied_migrations) - set(loader.disk_migrations)):
        if app in loader.migrated_apps:
            raise CannotRunError(
                f"A later release of orchweb has upgraded this database ({app}.{name}). "
                "Run that release, or restore a backup from before the upgrade."
            )
