"""POLL_TEMP_URL: a server's metadata and deployments, kept in Swift for its agent to fetch."""

from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import unquote, urlsplit

from orchweb.hot.values import Value, reveal, section_of
from orchweb.resources.base import Step
from orchweb.resources.resource import Context, Resource
from orchweb.resources.software import MAILBOXES, POLL_URL, TEMP_URL_POLL
from orchweb.resources.swift.mailboxes import Mailbox, as_secret

_BUILT = "unpublished"
"""In `data`: when the action began that has only the publishing left to do."""
_FROM_HEAT = "heats_container"
"""In `data`: the container that Heat made for the server, before that was adopted."""


def is_chosen(server: Resource) -> bool:
    """A deployed server has no `user_data_format`."""
    chosen = reveal(
        [server.properties.get(name) for name in ("software_config_transport", "user_data_format")]
    )
    return chosen in ([TEMP_URL_POLL, "SOFTWARE_CONFIG"], [TEMP_URL_POLL, None])


def around(step: Callable[[Resource, Context], Step], server: Resource, context: Context) -> Step:
    """Run a server's create or update: sign its URL before, and write what the URL gives after."""
    if server.data.get(_BUILT) != (began := server.started_at.isoformat()):
        given = server["deployment_swift_data"] or {}
        container = given.get("container") or server.stack_path.rpartition("/")[2]
        sign(server, context, Mailbox(container, given.get("object") or server.token))
        if (wait := step(server, context)) or MAILBOXES not in server.data:
            return wait
        server.data[_BUILT] = began
    server.answer("publish", partial(context.software.publish, server.physical_id))
    del server.data[_BUILT]
    return None


def sign(server: Resource, context: Context, mailbox: Mailbox | None = None) -> None:
    """With no `mailbox`, the latest. Earlier ones are still written, since an agent hears of a move there."""
    known = _mailboxes(server)
    if not (
        context.on_real_cloud and is_chosen(server) and (mailbox := mailbox or next(reversed(known), None))
    ):
        server.data.pop(POLL_URL, None)
    elif known[-1:] != [mailbox] or POLL_URL not in server.data:
        url = server.answer("sign", partial(mailbox.url, context.cloud, "GET"))
        server.data[POLL_URL] = as_secret(url, context)
        server.data[MAILBOXES] = [
            list(place) for place in (*(old for old in known if old != mailbox), mailbox)
        ]


def close(server: Resource, context: Context) -> None:
    """A server that replaces this one may have been given the same object."""
    kept = _mailboxes(server.successor) if server.successor else []
    for mailbox in _mailboxes(server):
        if mailbox not in kept:
            is_heats = mailbox.container == server.data.get(_FROM_HEAT)
            server.answer(("close", mailbox), partial(mailbox.close, context.cloud, is_heats=is_heats))
        elif server.successor:  # This server's deployments have written over the successor's.
            server.answer("publish", partial(context.software.publish, server.successor.physical_id))
    server.data.pop(MAILBOXES, None)


def announce(deployment: Resource, context: Context) -> None:
    """Bring what the deployment's server fetches up to date. That server may be in another stack."""
    server = context.find(deployment.properties["server"])
    if server is None or server.external or MAILBOXES in server.data:
        deployment.answer("publish", partial(context.software.publish, deployment["server"]))


def exported_data(server: Resource, exported: Mapping[str, Value]) -> dict[str, Value]:
    """Where the agent of an adopted server polls. Heat's export has a URL for that."""
    data = section_of(exported, "resource_data")
    places = data.get(MAILBOXES)
    if isinstance(url := data.get("metadata_put_url"), str):
        places = [unquote(urlsplit(url).path).partition("/v1/")[2].split("/", 2)[1:]]
    pairs = (place[:2] for place in (places if isinstance(places, list) else ()) if isinstance(place, list))
    sound = [pair for pair in pairs if list(map(type, pair)) == [str, str]]
    is_chosen_by_user = section_of(reveal(server.properties), "deployment_swift_data").get("container")
    from_heat = {_FROM_HEAT: sound[0][0]} if sound and isinstance(url, str) and not is_chosen_by_user else {}
    return {MAILBOXES: sound, **from_heat} if sound else {}


def _mailboxes(server: Resource) -> list[Mailbox]:
    return [Mailbox(*place) for place in server.data.get(MAILBOXES, ())]
