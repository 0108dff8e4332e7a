"""Lists all of a project's stacks, so that one request tells which of them have changed."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from http import HTTPStatus
from urllib.parse import unquote

from msgspec import Struct

from orchweb.engine.state import Action, Status
from orchweb.heat.client import Heat, HeatError
from orchweb.heat.inspection.reading import Json, Reading, Record, entries, items, text

STACKS_A_PAGE = 1_000
_PROJECT_IN_URL = re.compile(r"/v1/([^/]+)$")
_ONLY_LISTED = "Only Heat's list of stacks has been read, and not yet this stack's resources and files."


class ListedStack(Struct, frozen=True):
    """A root stack, as Heat's list has it."""

    record: Record
    fingerprint: str

    @property
    def id(self) -> str:
        return text(self.record.body["id"])

    def reading(self, origin: str) -> Reading:
        """All that is known of the stack until it is read."""
        return Reading(origin, self.record.body, gaps=[_ONLY_LISTED])


def has_failed(stack: Record) -> bool:
    return stack.status is Status.FAILED or stack.action is Action.ROLLBACK


def is_deleted(stack: Record) -> bool:
    return (stack.action, stack.status) == (Action.DELETE, Status.COMPLETE)


def fingerprint_of(family: Iterable[Json]) -> str:
    """It changes when a root or any stack in it does. A scaling policy changes only a nested one."""
    keys = ("id", "stack_status", "updated_time")
    states = sorted(tuple(text(summary.get(key)) for key in keys) for summary in family)
    return hashlib.sha256(ascii(states).encode()).hexdigest()


def list_stacks(heat: Heat) -> list[ListedStack]:
    """The project's root stacks, newest first."""
    children: dict[str, list[Json]] = defaultdict(list)
    for summary in _summaries(heat):
        children[text(summary.get("parent"))].append(summary)
    listed = []
    for root in children.pop("", []):
        family = [root]
        for member in family:
            family += children.pop(text(member["id"]), ())
        # No stack of Heat's has an @ in its name. An orchweb server lists its own copies so.
        if (record := Record.of(root, "stack")).name and "@" not in record.name:
            listed.append(ListedStack(record, fingerprint_of(family)))
    return listed


def _summaries(heat: Heat) -> Iterable[Json]:
    query: Json = {"show_nested": "true", "show_hidden": "true", "limit": STACKS_A_PAGE}
    if project := _PROJECT_IN_URL.search(heat.endpoint):  # An administrator would get every project's.
        query["tenant"] = unquote(project[1])
    found: dict[str, Json] = {}
    while True:
        body = _page(heat, query)
        page = {text(summary["id"]): summary for summary in map(entries, body["stacks"]) if summary.get("id")}
        has_more = any(entries(link).get("rel") == "next" for link in items(body.get("links")))
        is_last = not has_more or page.keys() <= found.keys()
        found |= page
        if is_last:
            return found.values()
        query["marker"] = next(reversed(page))


def _page(heat: Heat, query: Json) -> Json:
    try:
        body = heat.get("/stacks", **query)
    except HeatError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            raise heat.wrong_address() from None
        raise
    if not isinstance(body.get("stacks"), list):
        raise heat.wrong_address()
    return body
