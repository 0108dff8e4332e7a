"""The entry point."""

import click

from orchweb.cli.commands import server


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="orchweb")
def main() -> None:
    """Run OpenStack Heat templates, and see why they fail."""


for command in (server.serve, server.login, server.env):
    main.add_command(command)
