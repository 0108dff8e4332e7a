import click


@click.command("inspect")
def inspect_stack() -> None:
    """Explain a stack of another Heat."""


@click.command()
def locate() -> None:
    """Turn a status reason into a trace."""
