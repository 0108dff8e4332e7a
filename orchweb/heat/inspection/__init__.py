"""Reads and explains a stack that runs in someone else's Heat.

`orchweb inspect` and the dashboard take these steps:

1. `fetch` asks Heat for all that it knows of the stack. The answers are a `reading.Reading`.
2. `sources` makes a blueprint of the deployed files, with the user's own text wherever that matches.
3. `tree` expands the blueprint as a run would, `values` and `events` fill it with Heat's answers, and
   `causes` finds what failed first.

`result` puts steps 2 and 3 together. The Django app `orchweb.inspections` stores that result. For a whole
project, `listing` says which stacks there are, and which have changed.
"""
