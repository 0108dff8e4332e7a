"""All that a node needs, or that needs it: the same nodes as the graph outlines and its footer counts."""

from msgspec import Struct

from orchweb.graph.model import Graph, GraphEdge, Node


class Neighbour(Struct, frozen=True):
    node: Node
    edge: GraphEdge
    """The last edge on the way from the selection."""
    file: str
    """Where the edge is written."""
    through: Node | None
    """The near end of the edge, unless that is the selection."""
    is_of_a_box: bool
    """Whether `through` is a box around the selection."""


def neighbours_of(graph: Graph, selected: Node, *, forward: bool) -> list[Neighbour]:
    """The nearest first."""
    nodes, boxes, found = graph.nodes, set(selected.ancestors), []
    for key, edge in selected.routes(forward=forward).items():
        if key in nodes:
            near = nodes[edge.source if forward else edge.target]
            through = None if near is selected else near
            found.append(Neighbour(nodes[key], edge, nodes[edge.target].file, through, near in boxes))
    return found
