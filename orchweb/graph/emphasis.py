"""What stands out because of what the reader has selected or searched for, as CSS classes."""

from collections.abc import Collection

from orchweb.graph.model import GraphEdge, Node


class Emphasis:
    def __init__(
        self, selected: Node, matches: Collection[Node] | None = None, needed: Node | None = None
    ) -> None:
        """With `needed`, the edge from that to the selection is selected too."""
        self.selected, self._matches = selected, matches or ()
        self._edge = (needed.id, selected.id) if needed else None
        self._way = {step.id for step in (*selected.ancestors, selected)}
        self.upstream, self.downstream = selected.reach(forward=False), selected.reach(forward=True)

    def of(self, node: Node) -> list[str]:
        ids = [child.id for child in node.children] if node.node_kind == "rest" else [node.id]
        flags = {
            "selected": node is self.selected,
            "match": node in self._matches,
            "upstream": not self.upstream.isdisjoint(ids),
            "downstream": not self.downstream.isdisjoint(ids),
        }
        return [name for name, holds in flags.items() if holds]

    def of_link(self, link: GraphEdge) -> list[str]:
        flags = {
            "chosen": (link.source, link.target) == self._edge,
            "upstream": link.target in self.upstream or link.target in self._way,
            "downstream": link.source in self.downstream or link.source in self._way,
        }
        return [name for name, holds in flags.items() if holds]
