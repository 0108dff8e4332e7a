"""Commands that compare stacks with their clouds."""

import re

import click

from orchweb.cli.options import dry_run_option, format_option, yes_option
from orchweb.cli.terminal import show

_UNITS = {"m": 1, "h": 60, "d": 24 * 60}
_OFF = 0


@click.command()
@click.argument("name")
@click.option("--repair", is_flag=True, help="Put right what has drifted.")
@dry_run_option
@yes_option
@format_option()
def check(name: str, repair: bool, dry_run: bool, yes: bool, form: str) -> None:
    """Compare a stack with its cloud, and exit with 1 if it has drifted."""
    from orchweb.cli.client import checking
    from orchweb.cli.client.api import ApiClient
    from orchweb.cli.client.outcome import reporting_refusals

    if dry_run and not repair:
        raise click.UsageError("--dry-run needs --repair. A check alone changes nothing on the cloud.")
    stack = ApiClient.connect().get(name)
    with reporting_refusals(form):
        if repair:
            checking.repair(stack, dry_run=dry_run, yes=yes, form=form)
        checking.check(stack, form)


def _minutes(_context: click.Context, _argument: click.Parameter, interval: str | None) -> int | None:
    if interval is None or interval == "off":
        return None if interval is None else _OFF
    if not (match := re.fullmatch(r"([1-9][0-9]{0,8})([mhd])", interval)):
        raise click.BadParameter("write minutes, hours or days, as in 30m, 6h or 1d, or else off.")
    return int(match[1]) * _UNITS[match[2]]


@click.command("schedule-checks")
@click.argument("minutes", metavar="[INTERVAL]", required=False, callback=_minutes)
@format_option()
def schedule_checks(minutes: int | None, form: str) -> None:
    """Have the project's stacks checked for drift every 30m, 6h or 1d, or turn that off.

    With no interval, this says what the last checks found.
    """
    from orchweb.cli.client.api import ApiClient
    from orchweb.cli.formats import listing, print_json

    method = "GET" if minutes is None else "PUT" if minutes else "DELETE"
    body = {"minutes": minutes} if minutes else None
    schedule = ApiClient.connect().call(method, "/check_schedule", body)["check_schedule"]
    if form == "json":
        print_json(schedule)
    else:
        show(listing.check_table(schedule))
