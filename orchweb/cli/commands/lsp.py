"""The command that editors start."""

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False, help="Some editors always pass this.")
def lsp() -> None:
    """Be a language server, on standard input and output.

    An editor starts it, for diagnostics, completion, hover, navigation, rename and quick fixes.
    """
    from orchweb import config
    from orchweb.cli.errors import reading_settings
    from orchweb.cli.lsp.handlers import serve
    from orchweb.hot.limits import Limits

    with reading_settings():
        limits = config.limits(Limits)
    serve(limits)
