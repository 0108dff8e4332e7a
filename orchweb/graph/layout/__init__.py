"""Arranges what is shown, from the inside out and from the top down.

Edges join only siblings, so each open box is a small graph of its own, and one large node in its parent's.
For each box, `reduction` chooses the edges, `junctions` gathers dense ones, `rows` puts the nodes in rows,
`columns` has Graphviz order and place them there, and `routes` leads the edges between the rows. `boxes` does
all that for a whole picture.
"""
