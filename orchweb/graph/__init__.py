"""Draws a stack: its tree, as DOT, as SVG.

`stored` reads the tree from the database, and `planned` from the engine's own objects. `filters` and
`folding` choose what to show of it, `layout` has Graphviz place that, and `svg` paints the result.
`dot` writes the same picture for other tools.
"""

from typing import TYPE_CHECKING, Any

from orchweb.graph import dot, svg
from orchweb.graph.engines import NoGraphvizError
from orchweb.graph.folding import fold
from orchweb.graph.model import Graph

if TYPE_CHECKING:
    from orchweb.stacks.models import Stack

__all__ = ["Graph", "NoGraphvizError", "describe", "picture", "to_dot", "to_svg"]


def describe(stack: "Stack") -> dict[str, Any]:
    """Every node at every depth, and every edge, as JSON."""
    return Graph.of(stack).to_json()


def to_dot(stack: "Stack") -> str:
    """The whole stack, with nothing folded. This needs no Graphviz."""
    return dot.write(Graph.of(stack))


def to_svg(stack: "Stack") -> str:
    """A picture that stands alone, folded as the dashboard first shows it. Raises `NoGraphvizError`."""
    return svg.document(fold(Graph.of(stack)))


def picture(graph: Graph) -> str:
    """An `svg` element with no controls, for a page that has `svg.stylesheet`. Raises `NoGraphvizError`."""
    return svg.still(fold(graph))
