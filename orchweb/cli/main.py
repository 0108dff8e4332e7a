"""The entry point."""

import atexit
import gc
import io
import sys

import click

from orchweb.cli.commands import (
    clouds,
    deploy,
    drift,
    graph,
    inspections,
    lsp,
    plan,
    protection,
    rehearse,
    server,
    stacks,
    take_over,
    test,
    validate,
)

atexit.register(gc.freeze)  # The collector's last passes would take a sixth of a short command's time.


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="orchweb")
def main() -> None:
    """Run OpenStack Heat templates, and see why they fail."""
    gc.set_threshold(50_000)  # By default, the collector takes much of the time to parse a large tree.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A template's text may not fit the locale.


for command in (
    server.serve,
    server.worker,
    server.login,
    server.env,
    server.rotate_key,
    server.purge,
    validate.validate,
    lsp.lsp,
    rehearse.rehearse,
    test.run_tests,
    graph.graph,
    plan.plan,
    deploy.deploy,
    stacks.explain,
    stacks.list_stacks,
    stacks.retry,
    drift.check,
    drift.schedule_checks,
    stacks.delete,
    protection.protect,
    protection.unprotect,
    inspections.inspect_stack,
    inspections.locate_reason,
    take_over.take_over,
    clouds.cloud,
):
    main.add_command(command)
