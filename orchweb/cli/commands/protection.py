"""Commands that keep a stack's resources from being deleted or replaced."""

import click

from orchweb.cli.options import format_option
from orchweb.cli.terminal import plain, show


@click.command()
@click.argument("name")
@click.argument("addresses", metavar="[ADDRESS]...", nargs=-1)
@format_option()
def protect(name: str, addresses: tuple[str, ...], form: str) -> None:
    """Forbid deleting or replacing resources, or the whole stack."""
    _change("/protect", name, addresses, form)


@click.command()
@click.argument("name")
@click.argument("addresses", metavar="[ADDRESS]...", nargs=-1)
@format_option()
def unprotect(name: str, addresses: tuple[str, ...], form: str) -> None:
    """Lift the protection of resources, or all that a stack has."""
    _change("/unprotect", name, addresses, form)


def _change(route: str, name: str, addresses: tuple[str, ...], form: str) -> None:
    from orchweb.cli.client.api import ApiClient, ApiRefusalError
    from orchweb.cli.formats import print_json

    stack = ApiClient.connect().get(name)
    try:
        protection = stack.call("POST", route, {"resources": addresses})["protection"]
    except ApiRefusalError as refusal:
        raise click.ClickException(plain(refusal.message)) from None
    if form == "json":
        return print_json(protection)
    protected = [*["the whole stack"] * protection["whole_stack"], *protection["resources"]]
    return show([plain(f"Protected in {stack.name}: {', '.join(protected) or 'nothing'}.")])
