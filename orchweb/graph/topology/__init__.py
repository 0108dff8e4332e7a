"""Draws a stack as an operator would: what is plugged into what, whichever template holds it.

`kinds` says which types are drawn. `sketch` works out the properties of those that were never built, and
`parts`, `spellings` and `wiring` make the `model` of them all. `piles` folds a group's like members, `rows`
and `layout` place the result without Graphviz, and `painting` makes SVG of that.
"""
