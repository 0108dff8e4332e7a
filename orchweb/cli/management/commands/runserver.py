"""Django's development server, with the embedded worker."""

from contextlib import ExitStack
from typing import Any

from django.contrib.staticfiles.management.commands import runserver
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from orchweb.cli.data_folder import holding_data_dir
from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.cli.server.lifecycle import exit_now, interrupt_on_sigterm, require_safe_host, running_server
from orchweb.stacks.storage.key_rotation import require_right_key


class Command(runserver.Command):
    help = "Starts a lightweight web server for development, and a worker in the same process."
    addr: str

    def run(self, **options: Any) -> None:
        try:
            require_safe_host(self.addr)
        except CannotRunError as error:
            raise CommandError(error.message, returncode=error.exit_code) from None
        self._running = ExitStack()
        interrupt_on_sigterm()
        try:
            with self._running:
                super().run(**options)
        except SystemExit as ending:  # which is also how the autoreloader asks for a new process
            exit_now(int(ending.code or 0))

    def on_bind(self, server_port: int) -> None:
        """Only the serving process gets here, and not the autoreloader that watches it."""
        migrations = MigrationExecutor(connection)
        if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
            self.stderr.write("No worker was started. Run `manage.py migrate`, then start the server again.")
        else:
            try:
                self._running.enter_context(holding_data_dir())
                with reading_settings():
                    require_right_key()
                self._running.enter_context(running_server(self.addr, server_port))
            except CannotRunError as error:
                error.show()
                exit_now(error.exit_code)
        super().on_bind(server_port)
