"""Draws a stack: as a tree of nodes, as DOT, and as SVG.

`planned` makes the tree from the engine's own objects, and `orchweb.stacks.graph` from the database.
`filters` and `folding` choose what to show of it, `layout` arranges that, and `svg` paints the result out of
`shapes` and `icons`. `dot` writes the same picture for other tools.
"""
