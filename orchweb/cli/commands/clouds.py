"""Commands about a project's clouds."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import quote

import click

from orchweb.cli.errors import CannotRunError
from orchweb.cli.options import format_option
from orchweb.cli.passwords import ask_password
from orchweb.cli.terminal import plain, show, tell

if TYPE_CHECKING:
    from orchweb.cli.client.api import ApiClient


def _client() -> "ApiClient":
    from orchweb.cli.client.api import ApiClient

    return ApiClient.connect()


def _path(name: str) -> str:
    return f"/clouds/{quote(name, safe='')}"


def _meant_for(client: "ApiClient") -> list[str]:
    """The variables that are about the orchweb server, and not about a cloud."""
    from orchweb.cli.client.destination import has_foreign_openrc

    if has_foreign_openrc(client):
        return []
    signing_in = ["OS_AUTH_URL", "OS_USERNAME", "OS_PASSWORD", "OS_REGION_NAME"]
    return signing_in * ("OS_AUTH_URL" in os.environ) + ["OS_CACERT"] * client.endpoint.startswith("https:")


@click.group()
def cloud() -> None:
    """Add, test and choose the OpenStack clouds that stacks are built on."""


@cloud.command()
@click.argument("name")
@click.option(
    "-f", "--file", type=click.File("rb"), help="A clouds.yaml, or - for stdin. By default, the usual places."
)
@click.option(
    "--entry",
    "--os-cloud",
    default="",
    help="Which of its clouds. By default NAME, OS_CLOUD, an openrc's variables, or the only one.",
)
@click.option("--region", default="", help="Which of the entry's regions. By default the first.")
@click.option("--default", is_flag=True, help="Make it the project's default.")
@click.option("--replace", is_flag=True, help="Renew the credentials of the cloud that has this name.")
def add(name: str, file: BinaryIO | None, entry: str, region: str, default: bool, replace: bool) -> None:
    """Add a cloud that the openstack command can use, and test the connection."""
    from orchweb import config
    from orchweb.accounts.operator import proof_of
    from orchweb.cloud.openstack.account import AccountError
    from orchweb.cloud.openstack.user_settings import GivenFile, resolve

    client = _client()
    path = getattr(file, "name", "<stdin>")
    given = GivenFile(None if path == "<stdin>" else Path(path), file.read()) if file else None
    try:
        found = resolve(name, ask_password, given, entry=entry, region=region, ignored=_meant_for(client))
    except AccountError as error:
        raise CannotRunError(str(error)) from None
    tell(plain(f"Signing in with {found.source}."))
    body = {"name": name, "clouds_yaml": json.dumps({"clouds": {name: found.fields}}), "replace": replace}
    if key := config.readable_key():
        body["operator_proof"] = proof_of(client.token, body, key)
    added = client.call("POST", "/clouds", body)["cloud"]
    name, where = added["name"], f", in the region {added['region']}" * bool(added["region"])
    if default:
        client.call("POST", f"{_path(name)}/default", {})
    show([plain(f"{'Saved' if replace else 'Added'} the cloud {name}{where}.")])
    if hosts := added["allowed_hosts"]:
        show([plain(f"For this cloud, the server may call {', '.join(hosts)}.")])
    if (added.get("watch") or {}).get("has_heat"):
        show([plain(f"Its Heat stacks are listed, read-only. `orchweb cloud unwatch {name}` stops that.")])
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
@click.option("--forgotten", is_flag=True, help="Also list again the stacks whose copies were forgotten.")
def watch(name: str, forgotten: bool) -> None:
    """Keep a read-only copy of each stack in a cloud's Heat, or try that Heat again now."""
    _client().call("POST", f"{_path(name)}/watch", {"forgotten": forgotten})
    show([f"A worker is asking the cloud {plain(name)} for its Heat stacks. `orchweb list` shows them."])


@cloud.command()
@click.argument("name")
def unwatch(name: str) -> None:
    """Stop listing a cloud's Heat stacks. Copies that were inspected by hand stay."""
    _client().call("DELETE", f"{_path(name)}/watch")
    show([f"The Heat stacks of the cloud {plain(name)} are leaving the list. Heat keeps them."])


@cloud.command()
@click.argument("name")
def remove(name: str) -> None:
    """Forget a cloud that no stack is on."""
    _client().call("DELETE", _path(name))
    show([f"Removed the cloud {plain(name)}."])
