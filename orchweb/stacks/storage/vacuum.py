"""Rewrites the database's files, whose free space goes on holding what rows used to."""

import logging

from django.apps import apps
from django.db import connection

from orchweb.cloud.local.upkeep import forget_host_names
from orchweb.cloud.protocol import CloudError
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import Keyring

logger = logging.getLogger(__name__)

VACUUM_DUE = "vacuum_due"
"""A migration that takes secrets out of rows sets this key in the keyring. It cannot vacuum by itself."""


def vacuum() -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            tables = (model._meta.db_table for model in apps.get_app_config("stacks").get_models())
            cursor.execute(f"VACUUM (FULL, ANALYZE) {', '.join(map(connection.ops.quote_name, tables))}")


def finish_upgrade() -> None:
    """Leave in no file what an earlier release stored in the clear. It can safely be run again."""
    for ring in Keyring.objects.all():
        if ring.keys.pop(VACUUM_DUE, False):
            vacuum()
            ring.save()
    cloud = local_cloud("")
    forget_host_names(cloud.directory)
    try:
        cloud.ledger.upgrade()
    except CloudError as error:  # Stacks on other clouds can still be served.
        logger.warning("%s", error)
