"""The entry point."""

import atexit
import gc
import io
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

_FUNCTIONS = {
    "check": "drift.check",
    "cloud": "clouds.cloud",
    "delete": "stacks.delete",
    "deploy": "deploy.deploy",
    "env": "server.env",
    "explain": "stacks.explain",
    "graph": "graph.graph",
    "inspect": "inspections.inspect_stack",
    "list": "stacks.list_stacks",
    "locate": "inspections.locate_reason",
    "login": "server.login",
    "lsp": "lsp.lsp",
    "plan": "plan.plan",
    "protect": "protection.protect",
    "purge": "server.purge",
    "rehearse": "rehearse.rehearse",
    "retry": "stacks.retry",
    "rotate-key": "server.rotate_key",
    "schedule-checks": "drift.schedule_checks",
    "serve": "server.serve",
    "take-over": "take_over.take_over",
    "test": "test.run_tests",
    "unprotect": "protection.unprotect",
    "validate": "validate.validate",
    "worker": "server.worker",
}
"""Where each command is, under `commands`."""
_LONG_LIVED = ("serve", "worker", "lsp")

atexit.register(gc.freeze)  # The collector's last passes would take a sixth of a short command's time.


class _Commands(UserDict[str, Any]):
    """Imports a command when it is asked for."""

    def __getitem__(self, name: str) -> Any:
        module, function = self.data[name].split(".")
        return getattr(import_module(f"orchweb.cli.commands.{module}"), function)


@click.group(
    commands=_Commands(_FUNCTIONS),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="orchweb")
@click.pass_context
def main(context: click.Context) -> None:
    """Run OpenStack Heat templates, and see why they fail."""
    # By default, the collector takes much of the time to import modules, and to parse a large tree.
    gc.set_threshold(50_000 if context.invoked_subcommand in _LONG_LIVED else 500_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A template's text may not fit the locale.
