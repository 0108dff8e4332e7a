"""Search and filters."""

from msgspec import Struct

from orchweb.graph.model import Graph, Node
from orchweb.graph.styles import FAILURES, NodeStyle


class Filters(Struct, frozen=True):
    """A node passes if it meets every test that is set."""

    text: str = ""
    style: NodeStyle | None = None
    type: str = ""
    failures_only: bool = False

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.style or self.type or self.failures_only)

    def matches(self, graph: Graph) -> set[Node] | None:
        """None if nothing is asked for."""
        if not self:
            return None
        words = self.text.casefold().split()
        styles = [style for style in NodeStyle if self.style in (style, style.broadly)]
        return {
            node
            for node in graph.nodes.values()
            if (not self.style or node.style in styles)
            and (not self.type or node.type == self.type)
            and (not self.failures_only or node.style in FAILURES)
            and (not words or _is_named(node, words))
        }


def _is_named(node: Node, words: list[str]) -> bool:
    """Words may name the node's parents, but one must name the node, or a box would bring all it holds."""
    address, name, type_name = node.address.casefold(), node.name.casefold(), node.type.casefold()
    found = all(word in address or word in type_name for word in words)
    return found and any(word in type_name or word in address[1 - len(name) - len(word) :] for word in words)
