"""Changing a stack in the browser.

`versions` gives the text of a blueprint's files, `placeholders` hides the secrets in it while it is edited,
`drafts` keeps the edits and `checking` validates them. `differences`, `patches` and `plans` say what a change
is and what it would do, and `merging` carries one over to another version. `starts` and `patch_bases` find
the version that a draft and a patch begin at.
"""
