"""Commands about stacks that exist."""

import sys
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import click

from orchweb.cli.options import dry_run_option, format_option, give_up_option, html_option, yes_option
from orchweb.cli.terminal import can_ask, plain, show


@click.command()
@click.argument("name")
@click.option("--value", metavar="PATH", help="Say instead where this value came from, such as outputs.url.")
@click.option("--reveal", is_flag=True, help="With --value: show secrets.")
@html_option
@format_option()
def explain(name: str, value: str | None, reveal: bool, html: Path | None, form: str) -> None:
    """Print a stack's outputs, and why it failed if it did."""
    from orchweb.cli.client.api import ApiClient
    from orchweb.cli.client.progress import tell_who_cancelled
    from orchweb.cli.formats import print_report, text

    if html and value is not None:
        raise click.UsageError("--html writes the whole report, so it cannot go with --value.")
    stack = ApiClient.connect().get(name)
    if value is not None:
        from orchweb.cli.formats.provenance import print_provenance

        query = urlencode({"path": value, "reveal": reveal})
        return print_provenance(stack.call("GET", f"/provenance?{query}")["provenance"], form)
    report = stack.report()
    tell_who_cancelled(stack, report)
    print_report(report, form)
    if html:
        from orchweb.cli.formats.html import write_stored

        write_stored(html, stack, report)
    sys.exit(text.is_failure(report.status))


@click.command("list")
@click.option("--causes", is_flag=True, help="List the causes that several failed stacks share instead.")
@format_option()
def list_stacks(causes: bool, form: str) -> None:
    """List the project's stacks."""
    from orchweb.cli.client.api import ApiClient
    from orchweb.cli.formats import listing, print_json

    client = ApiClient.connect()
    found = client.call("GET", "/causes")["causes"] if causes else client.stacks()
    if form == "json":
        print_json(found)
    elif causes:
        show(listing.cause_list(found) if found else ["No two stacks have failed for the same cause."])
    else:
        show(listing.stack_table(found))


@click.command()
@click.argument("name")
@give_up_option
@dry_run_option
@yes_option
@format_option()
def retry(name: str, give_up: tuple[str, ...], dry_run: bool, yes: bool, form: str) -> None:
    """Redo what failed or was blocked, and keep the rest."""
    from orchweb.cli.client.api import ApiClient
    from orchweb.cli.client.consent import print_plan, with_consent
    from orchweb.cli.client.outcome import conclude, reporting_refusals
    from orchweb.cli.client.progress import follow

    stack = ApiClient.connect().get(name)
    plan = partial(stack.call, "GET", "/plan", operation="retry", give_up=give_up)

    def start(confirmed: str | None) -> None:
        stack.call("POST", "/retry", {}, confirmed=confirmed, give_up=give_up)

    with reporting_refusals(form):
        if dry_run:
            print_plan(plan(), form)
        stack.client.require_worker()
        before = stack.latest_event()
        with_consent(f"Retrying {plain(stack.name)}", plan, start, yes=yes, form=form)
    conclude(follow(stack, before), form, "UPDATE_COMPLETE", "RESTORE_COMPLETE", "DELETE_COMPLETE")


@click.command()
@click.argument("name")
@give_up_option
@dry_run_option
@yes_option
@format_option()
def delete(name: str, give_up: tuple[str, ...], dry_run: bool, yes: bool, form: str) -> None:
    """Delete a stack and its resources, and wait until they are gone."""
    from orchweb.cli.client.api import ApiClient
    from orchweb.cli.client.consent import ask, print_plan
    from orchweb.cli.client.outcome import conclude, reporting_refusals
    from orchweb.cli.client.progress import follow

    stack = ApiClient.connect().get(name)
    plan = partial(stack.call, "GET", "/plan", operation="delete", give_up=give_up)
    with reporting_refusals(form):
        if dry_run:
            print_plan(plan(), form)
        stack.client.require_worker()
        question = f"Delete {plain(stack.name)} and all its resources?"
        confirmed = ask("This", plan(), question) if can_ask() and not yes else None
        before = stack.latest_event()
        stack.call("DELETE", confirmed=confirmed, give_up=give_up)
    conclude(follow(stack, before), form, "DELETE_COMPLETE")
