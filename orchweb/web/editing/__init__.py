"""Changing a stack in the browser.

`versions` reads a blueprint as people do, `placeholders` stands in for its secrets while it is edited, and
`drafts` keeps the edits. `differences`, `patches` and `plans` say what a change is and what it would do,
and `merging` carries one over to a newer version.
"""
