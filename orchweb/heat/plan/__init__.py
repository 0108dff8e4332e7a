"""Says what Heat would do to one of its stacks, if it were updated with other files.

`before` rebuilds what Heat holds, `existing` lays the new files over its settings, `rules` decides as Heat
does, and `update` has our own validation and planner walk the tree by those rules.
`losses` adds what only Heat destroys.
"""
