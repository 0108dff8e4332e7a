"""The command that moves a stack out of Heat."""

import click

from orchweb.cli.options import (
    dry_run_option,
    environment_option,
    format_option,
    heat_timeout_option,
    os_cloud_option,
    parameter_option,
)


@click.command("take-over")
@click.argument("stack")
@os_cloud_option
@heat_timeout_option
@click.option(
    "-t", "--template", metavar="FILE", help="The root template in your checkout, to keep its text."
)
@environment_option
@parameter_option
@click.option("--name", metavar="NAME", help="What to call the stack here, if not as in Heat.")
@click.option("--cloud", metavar="NAME", help="The cloud that it is on, if not the project's default.")
@click.option(
    "--release", is_flag=True, help="Afterwards: have Heat retain every resource and delete its stack."
)
@click.option(
    "--give-back", is_flag=True, help="Instead of that: forget the stack here, and leave it to Heat."
)
@dry_run_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@format_option()
def take_over(
    stack: str,
    os_cloud: str | None,
    timeout: float,
    template: str | None,
    environments: tuple[str, ...],
    parameters: dict[str, str],
    name: str | None,
    cloud: str | None,
    release: bool,
    give_back: bool,
    dry_run: bool,
    yes: bool,
    form: str,
) -> None:
    """Move a stack from Heat to orchweb, with no abandon and no rebuild.

    Give the hidden parameters, which Heat masks, with -P or -e. Only --release writes to Heat.
    """
    from orchweb.cli.client.taking_over import TakeOverCommand

    if environments and not template:
        raise click.UsageError("An environment needs its root template. Name that with -t FILE.")
    if (release or give_back) and (template or parameters or name or cloud or release == give_back):
        raise click.UsageError("--release and --give-back each take only the name that the stack has here.")
    command = TakeOverCommand(os_cloud, timeout, dry_run, yes, form)
    if release:
        command.release(stack)
    elif give_back:
        command.give_back(stack)
    else:
        command.take_over(
            stack, template, environments, {"stack_name": name, "cloud": cloud, "parameters": parameters}
        )
