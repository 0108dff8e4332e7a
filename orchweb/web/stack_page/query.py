"""All that a reader has chosen on a stack's page. It lives in the query string.

node, needs                the `link` of the selected node, and of the node at the far end of a selected edge
tab, file, line, value     what the panel shows; `value` is the path of one to trace
causes                     `all`, instead of the first
view                       `topology`, `tree`, `timeline` or `output`, instead of the graph
q, status, type, failures  the search and the filters
open, fold                 ids of boxes
operation                  the timeline's
of, stream, find           the address, name and search of the output; `start`, `upto` or `row` place it
reveal                     show the selection's secrets
"""

from collections.abc import Sequence

from django.http import QueryDict

from orchweb.graph.filters import Filters
from orchweb.graph.styles import NodeStyle

VIEWS = ("graph", "topology", "tree", "timeline", "output")
_OF_PANEL = ("tab", "file", "line", "value", "needs", "causes", "reveal")
_POSITION = ("start", "upto", "row")
_OF_OUTPUT = ("of", "stream", "find", *_POSITION)


class PageQueryString:
    """Whatever makes no sense is taken as not chosen."""

    def __init__(self, query: QueryDict) -> None:
        self._query = query

    def text(self, name: str) -> str:
        return self._query.get(name, "").replace("\0", "")

    def number(self, name: str) -> int | None:
        return int(text) if (text := self.text(name)[:15]).isdecimal() else None

    def one_of(self, name: str, options: Sequence[str]) -> str:
        return text if (text := self.text(name)) in options else options[0]

    @property
    def folding(self) -> dict[str, bool]:
        """Whether each box that the reader has touched is open."""
        query = self._query
        return dict.fromkeys(query.getlist("open"), True) | dict.fromkeys(query.getlist("fold"), False)

    @property
    def filters(self) -> Filters:
        style = NodeStyle.__members__.get(self.text("status").upper())
        return Filters(self.text("q")[:200], style, self.text("type"), bool(self.text("failures")))

    def panel_link(self, **changes: object) -> str:
        """A query string that keeps the selection, the filters and the folding, and resets the panel."""
        query = self._query.copy()
        if "node" in changes and "view" not in changes and query.get("view") == "output":
            changes["view"] = None  # The output would hide the node that was asked for.
        for name in (*_OF_PANEL, *(_OF_OUTPUT if "view" in changes else ())):
            query.pop(name, None)
        return _changed(query, changes)

    def stage_link(self, **changes: object) -> str:
        """A query string that keeps what the panel shows too, except for revealed secrets."""
        query = self._query.copy()
        for name in ("reveal", *(_OF_OUTPUT if "view" in changes else _POSITION)):
            query.pop(name, None)
        return _changed(query, changes)


def _changed(query: QueryDict, changes: dict[str, object]) -> str:
    for name, value in changes.items():
        query.setlist(name, [] if value in (None, "") else [str(value)])
    return f"?{query.urlencode(safe='/')}"
