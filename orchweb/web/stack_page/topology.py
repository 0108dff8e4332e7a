"""What the stage shows of a stack's topology."""

from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from django.utils.safestring import mark_safe

from orchweb.graph.model import Graph, Node
from orchweb.graph.styles import NodeStyle
from orchweb.graph.topology.model import Topology
from orchweb.graph.topology.painting import Highlights, paint
from orchweb.graph.topology.piles import is_opener, pile_up
from orchweb.stacks.models import Stack
from orchweb.stacks.topology import topology_of
from orchweb.web.stack_page.query import PageQueryString

MAX_UNDRAWN = 3


@lru_cache(maxsize=8)
def _topology(stack: Stack, graph: Graph) -> Topology:
    """A graph is read anew for each version of its stack, so it stands for the version."""
    return topology_of(stack, graph)


class ShownTopology:
    def __init__(self, stack: Stack, graph: Graph, selected: Node, query: PageQueryString) -> None:
        self.whole, self._graph = _topology(stack, graph), graph
        matches = (filters := query.filters).matches(graph)
        if matches and not (
            filters.style or filters.failures_only
        ):  # Boxes are not drawn, but their contents are.
            matches |= {node for box in matches for node in box.walk()}
        self._highlights = Highlights(selected, matches)
        self._piled = pile_up(self.whole, query.folding, selected, self._highlights.matches or ())
        self.is_unpiled = any(map(is_opener, query.folding))
        self._drawn = {part.node.id for part in self.whole.everything}
        self._subjects = {part.subject for part in self.whole.everything if part.subject}

    def picture(self, highlights: Highlights | None = None) -> Element:
        return paint(self._piled, self._graph.root.name, highlights)

    @property
    def drawing(self) -> str:
        return mark_safe(tostring(self.picture(self._highlights), encoding="unicode"))

    @property
    def undrawn_causes(self) -> list[Node]:
        """The first few that are no part of a topology, such as a wait condition."""
        nodes = self._graph.nodes.values()
        return [node for node in nodes if node.style is NodeStyle.CAUSE and node.id not in self._drawn][
            :MAX_UNDRAWN
        ]

    @property
    def lacks_selection(self) -> bool:
        selected = self._highlights.selected
        return selected.parent is not None and self._subjects.isdisjoint((selected, *selected.walk()))

    @property
    def lacks_matches(self) -> bool:
        return self._highlights.matches is not None and self._subjects.isdisjoint(self._highlights.matches)
