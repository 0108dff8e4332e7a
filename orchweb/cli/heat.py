"""How a command reaches another Heat: with the user's own credentials, which never leave this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import click

from orchweb.cli.client.api import ApiClient, ApiRefusalError
from orchweb.cli.errors import CannotRunError
from orchweb.cli.passwords import ask_password
from orchweb.cli.sources import LocalTree, Sources
from orchweb.cli.terminal import plain, tell
from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat import access
from orchweb.heat.client import Heat, HeatError
from orchweb.heat.inspection import fetch
from orchweb.heat.inspection.reading import Reading
from orchweb.heat.inspection.sources.checkout import with_deployed_templates
from orchweb.hot import codes


@contextmanager
def calling(afterword: str = "", *refusals: type[HeatError]) -> Iterator[None]:
    """End the command with status 1 at one of the `refusals`, and with 2 at any other error."""
    try:
        yield
    except HeatError as error:
        ending = click.ClickException if isinstance(error, refusals) else CannotRunError
        raise ending(plain(f"{error} {afterword}".strip())) from None


@contextmanager
def refusing() -> Iterator[None]:
    """End the command with status 1 if our own server refuses in words alone."""
    try:
        yield
    except ApiRefusalError as refusal:
        if any(found.code != codes.BAD_REQUEST.name for found in refusal.diagnostics):
            raise
        raise click.ClickException(plain(refusal.message)) from None


def server_beside(heat_endpoint: str) -> ApiClient:
    """`OS_ENDPOINT` is the orchweb server, unless it is the Heat that is being read."""
    endpoint = os.environ.get("OS_ENDPOINT", "").strip().rstrip("/")
    is_ours = endpoint and os.environ.get("OS_TOKEN") and endpoint != heat_endpoint
    return ApiClient.connect() if is_ours else ApiClient.local()


def connect(cloud: str | None, timeout: float) -> Heat:
    return access.connect_as_user(cloud, timeout, ask_password)


def read(heat: Heat, name_or_id: str) -> Reading:
    tell(plain(f"Reading {name_or_id} from {heat.endpoint}"), "")
    return fetch.read_exactly(heat, name_or_id)


def checkout(sources: Sources, tree: LocalTree, own: Blueprint, reading: Reading) -> Blueprint:
    """A tree's blueprint, with the deployed templates that none of its environments leads to."""
    return with_deployed_templates(partial(sources.find, folder=tree.folder), own, reading, sources.limits)


def checkout_fields(own: Blueprint) -> dict[str, object]:
    return {"files": own.files, "template": own.template, "environments": own.environments}
