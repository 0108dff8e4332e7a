"""The whole graph as DOT, for other tools: a cluster for each nested stack."""

import graphviz

from orchweb.graph.model import Graph, Node
from orchweb.graph.styles import NodeStyle
from orchweb.graph.text import clipped

_PLAIN = {"style": "rounded,filled", "fillcolor": "white", "color": "#8891a0", "fontcolor": "black"}
_PLAIN |= {"penwidth": "1"}
_STYLES = {
    NodeStyle.CAUSE: {"fillcolor": "#c9302c", "color": "#c9302c", "fontcolor": "white", "penwidth": "3"},
    NodeStyle.FAILED: {"fillcolor": "#fdeeed", "color": "#c9302c"},
    NodeStyle.THROUGH: {"color": "#c9302c", "penwidth": "2"},
    NodeStyle.BROKEN: {"fillcolor": "#fdf3dc", "color": "#935f00", "penwidth": "2"},
    NodeStyle.DRIFTED: {"fillcolor": "#fdf3dc", "color": "#935f00"},
    NodeStyle.RUNNING: {"fillcolor": "#e9f0fe", "color": "#2458d3"},
    NodeStyle.BLOCKED: {"style": "rounded,dashed"},
    NodeStyle.COMPLETE: {"color": "#187a47"},
}


def write(graph: Graph) -> str:
    dot = graphviz.Digraph(
        "stack",
        graph_attr={"rankdir": "LR", "compound": "true", "fontname": "Helvetica", "labelloc": "t"},
        node_attr={"shape": "box", "fontname": "Helvetica"},
        edge_attr={"color": "#8891a0"},
    )
    dot.attr(label=_text(graph.root.name, graph.root.status))
    _fill(dot, graph.root, graph)
    return str(dot.source)


def _text(*lines: str) -> str:
    """Graphviz gives a meaning to backslashes, to entities, and to a text in angle brackets."""
    escaped = (graphviz.escape(clipped(line, 200).replace("&", "&amp;")) for line in lines)
    return str(graphviz.nohtml(r"\n".join(escaped)))


def _attributes(node: Node) -> dict[str, str]:
    label = _text(node.name, node.caption, *([] if node.style is NodeStyle.PLANNED else [node.style.label]))
    return _PLAIN | _STYLES.get(node.style, {}) | {"label": label, "class": f"style-{node.style.slug}"}


def _fill(dot: graphviz.Digraph, box: Node, graph: Graph) -> None:
    for node in box.children:
        if node.children:
            with dot.subgraph(name=f"cluster_{node.id}", graph_attr=_attributes(node)) as cluster:
                cluster.node(node.id, shape="point", style="invis")  # An edge cannot end at a cluster itself.
                _fill(cluster, node, graph)
        else:
            dot.node(node.id, **_attributes(node))
    for link in box.links:
        if link.source in graph.nodes and link.target in graph.nodes:
            ends = {"ltail": link.source, "lhead": link.target}
            clusters = {end: f"cluster_{key}" for end, key in ends.items() if graph.nodes[key].children}
            dot.edge(link.source, link.target, tooltip=_text(f"{link.reason}, line {link.line}"), **clusters)
