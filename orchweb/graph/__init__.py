"""Draws a stack: as a tree of nodes, as DOT, and as SVG.

`planned` makes the tree from the engine's own objects, and `orchweb.stacks.graph` from the database.
`filters` and `folding` choose what to show of it, `layout` has Graphviz arrange that, and `svg` paints the
result. `dot` writes the same picture for other tools.
"""
