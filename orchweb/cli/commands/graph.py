import click


@click.command()
def graph() -> None:
    """Draw a template."""
