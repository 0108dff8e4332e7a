"""Commands about a project's clouds."""

import json
import sys
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import quote

import click

from orchweb.cli.errors import CannotRunError
from orchweb.cli.options import format_option
from orchweb.cli.terminal import plain, show

if TYPE_CHECKING:
    from orchweb.cli.client.api import ApiClient


def _client() -> "ApiClient":
    from orchweb.cli.client.api import ApiClient

    return ApiClient.connect()


def _path(name: str) -> str:
    return f"/clouds/{quote(name, safe='')}"


@click.group()
def cloud() -> None:
    """Add, test and choose the OpenStack clouds that stacks are built on."""


@cloud.command()
@click.argument("name")
@click.option("-f", "--file", type=click.File("rb"), required=True, help="A clouds.yaml, or - for stdin.")
@click.option("--entry", default="", help="Which of the file's clouds. By default NAME, or the only one.")
@click.option("--default", is_flag=True, help="Make it the project's default.")
@click.option("--replace", is_flag=True, help="Renew the credentials of the cloud that has this name.")
def add(name: str, file: BinaryIO, entry: str, default: bool, replace: bool) -> None:
    """Add a cloud from a clouds.yaml, and test the connection."""
    from orchweb.cloud.openstack.account import AccountError, choose_entry

    try:
        entry, fields = choose_entry(file.read().decode(), entry, name)
    except UnicodeDecodeError:
        raise CannotRunError("The file is not UTF-8 text.") from None
    except AccountError as error:
        raise CannotRunError(str(error)) from None
    client = _client()
    alone = json.dumps({"clouds": {entry: fields}})  # The file's other secrets stay on this machine.
    added = client.call("POST", "/clouds", {"name": name, "clouds_yaml": alone, "replace": replace})
    name = added["cloud"]["name"]
    if default:
        client.call("POST", f"{_path(name)}/default", {})
    show([f"{'Saved' if replace else 'Added'} the cloud {plain(name)}."])
    _print_findings_and_exit(client.call("POST", f"{_path(name)}/test", {}), "text")


@cloud.command("list")
@format_option()
def list_clouds(form: str) -> None:
    """List the project's clouds."""
    from orchweb.cli.formats import listing, print_json

    clouds = _client().call("GET", "/clouds")["clouds"]
    if form == "json":
        print_json(clouds)
    else:
        show(listing.cloud_table(clouds))


@cloud.command("test")
@click.argument("name")
@format_option()
def test_cloud(name: str, form: str) -> None:
    """Sign in to a cloud, and read from each of its services."""
    _print_findings_and_exit(_client().call("POST", f"{_path(name)}/test", {}), form)


def _print_findings_and_exit(answer: dict[str, Any], form: str) -> None:
    from orchweb.cli.formats import listing, print_json

    if form == "json":
        print_json(answer)
    else:
        show(listing.finding_table(answer["findings"]))
    sys.exit(not answer["ok"])


@cloud.command("default")
@click.argument("name")
def make_default(name: str) -> None:
    """Put new stacks on this cloud, unless they name another."""
    _client().call("POST", f"{_path(name)}/default", {})
    show([f"The default cloud is {plain(name)}."])


@cloud.command()
@click.argument("name")
def remove(name: str) -> None:
    """Forget a cloud that no stack is on."""
    _client().call("DELETE", _path(name))
    show([f"Removed the cloud {plain(name)}."])
