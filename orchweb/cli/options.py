"""Options that several commands share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

REPORT_FORMATS = ("sarif", "github")
"""Beside text and JSON, what `formats.print_report` can write."""
Command = TypeVar("Command", bound=Callable[..., Any])


def _parameters(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs]
    for position, (name, equals, _) in enumerate(split, 1):
        if not (name and equals):  # The pair is not quoted back, since it may be a bare secret.
            raise click.BadParameter(f"number {position} is not written as NAME=VALUE.")
    return {name: value for name, _, value in split}


def _by_address(_context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    """For a repeatable option whose values are an address, an equals sign, and more."""
    found: dict[str, str] = {}
    for pair in pairs:
        address, _, value = pair.partition("=")
        if not (address and value):
            raise click.BadParameter(f"{pair!r} is not written as {option.metavar}.")
        if found.setdefault(address, value) != value:
            raise click.BadParameter(f"{address!r} is given twice.")
    return found


def _codes(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> list[str]:
    if not names:
        return []
    from orchweb.hot.codes import CATALOGUE
    from orchweb.hot.diagnostics.spelling import suggest

    for name in names:
        if name not in CATALOGUE:
            raise click.BadParameter(f"there is no code {name!r}. {suggest(name, CATALOGUE) or ''}".strip())
    return list(names)


root_option = click.option("-t", "--template", metavar="FILE", required=True, help="The root template.")
_repeatable = partial(click.option, multiple=True)
environment_option = _repeatable(
    "-e", "--environment", "environments", metavar="FILE", help="An environment. Of several, the later wins."
)
parameter_option = _repeatable(
    "-P", "--parameter", "parameters", metavar="NAME=VALUE", callback=_parameters, help="A parameter's value."
)
_strict_option = click.option("--strict", is_flag=True, help="Treat warnings as errors.")
_ignore_option = _repeatable(
    "--ignore", metavar="CODE", callback=_codes, help="Leave out warnings of this code."
)


def template_options(command: Command) -> Command:
    return environment_option(parameter_option(_strict_option(_ignore_option(command))))


def format_option(*more: str) -> Callable[[Command], Command]:
    return click.option(
        "-f",
        "--format",
        "form",
        type=click.Choice(["text", "json", *more]),
        default="text",
        show_default=True,
        help="What to print on standard output.",
    )


yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first, whatever is destroyed.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Print what would change, and change nothing.")
fail_option = _repeatable("--fail", metavar="ADDRESS", help="In a rehearsal, a resource to fail.")
give_up_option = _repeatable(
    "--give-up", metavar="ADDRESS", help="A resource to leave on the cloud instead of deleting it."
)
move_option = _repeatable(
    "--move",
    "moves",
    metavar="OLD=NEW",
    callback=_by_address,
    help="Give a resource a new address, and keep it.",
)
import_option = _repeatable(
    "--import",
    "imports",
    metavar="ADDRESS=ID",
    callback=_by_address,
    help="Take over an object that exists, instead of making one.",
)
html_option = click.option(
    "--html",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write one page with the graph, causes and stderr, and no secrets.",
)
os_cloud_option = click.option(
    "--os-cloud", metavar="NAME", envvar="OS_CLOUD", help="A cloud in clouds.yaml. Else OS_* is used."
)
heat_timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=30,
    show_default=True,
    help="How long to wait for each of Heat's answers.",
)
