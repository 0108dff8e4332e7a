"""Changing a stack in the browser.

`versions` gives the text of a blueprint's files, `placeholders` hides the secrets in it while it is edited,
`drafts` keeps the edits and `checking` validates them. `differences`, `patches` and `plans` say what a change
is and what it would do, and `merging` carries one over to a newer version.
"""
