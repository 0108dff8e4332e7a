"""The command that creates and updates stacks."""

import click

from orchweb.cli.options import (
    dry_run_option,
    fail_option,
    format_option,
    import_option,
    move_option,
    root_option,
    template_options,
    yes_option,
)


@click.command()
@click.argument("name")
@root_option
@template_options
@click.option("--cloud", metavar="NAME", help="The cloud for a new stack, if not the project's default.")
@click.option("--rehearse", is_flag=True, help="Run on the local cloud, assuming whatever it lacks.")
@fail_option
@click.option("--timeout", type=click.IntRange(min=1), metavar="MINUTES", help="Fail after this long.")
@click.option("--rollback/--no-rollback", default=None, help="Whether to undo the operation if it fails.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="A tag for the stack.")
@move_option
@import_option
@click.option("--repair", is_flag=True, help="Also put right what has drifted.")
@dry_run_option
@yes_option
@format_option()
def deploy(
    name: str,
    template: str,
    environments: tuple[str, ...],
    parameters: dict[str, str],
    strict: bool,
    ignore: list[str],
    cloud: str | None,
    rehearse: bool,
    fail: tuple[str, ...],
    timeout: int | None,
    rollback: bool | None,
    tags: tuple[str, ...],
    moves: dict[str, str],
    imports: dict[str, str],
    repair: bool,
    dry_run: bool,
    yes: bool,
    form: str,
) -> None:
    """Create or update a stack, and wait for its outputs or causes."""
    from orchweb.cli.client.api import ApiClient
    from orchweb.cli.client.consent import print_plan
    from orchweb.cli.client.deployment import DeployRequest, request_fields
    from orchweb.cli.client.destination import Destination
    from orchweb.cli.client.outcome import conclude, reporting_refusals
    from orchweb.cli.sources import LocalTree, Sources
    from orchweb.cli.terminal import tell

    if fail and not rehearse:
        raise click.UsageError("--fail needs --rehearse.")
    tree, client = LocalTree(Sources(), template, environments), ApiClient.connect()
    if refusal := tree.too_large():
        conclude(refusal, form)
    settings = {
        "cloud": cloud,
        "rehearse": rehearse,
        "fail": list(fail) or None,
        "converge": repair or None,
        "timeout_mins": timeout,
        "disable_rollback": None if rollback is None else not rollback,
        "moves": moves or None,
        "imports": imports or None,
        "tags": list(tags) or None,
    }
    fields = request_fields(tree) | {"parameters": parameters, "strict": strict, "ignore": ignore}
    fields |= {key: value for key, value in settings.items() if value is not None}
    with reporting_refusals(form, tree):
        deployment = DeployRequest(client, name, fields)
        destination = Destination.of(client, deployment.existing, cloud, rehearse)
        if destination.notice:
            tell(click.style(destination.notice, fg="yellow"), "")
        if not (deployment.existing or rehearse):  # The project's default may change meanwhile.
            deployment.fields["cloud"] = destination.cloud
        if dry_run:
            print_plan(deployment.preview(), form, where=str(destination))
        client.require_worker()
        report = deployment.run(yes=yes, form=form)
        conclude(report, form, "CREATE_COMPLETE", "UPDATE_COMPLETE", where=str(destination))
