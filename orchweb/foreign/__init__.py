"""Reads and explains a stack that runs in someone else's Heat.

`orchweb inspect` and the dashboard take these steps:

1. `access` signs in, and gives a `heat.Heat`, which is a client that can only read.
2. `fetch` asks it for all that it knows of the stack. The answers are a `reading.Reading`.
3. `sources` makes a blueprint of the deployed files, with the user's own text wherever that matches.
4. `rebuild` unfolds the blueprint as a run would, fills it with Heat's answers, and finds the causes.

`inspection` puts steps 3 and 4 together. `locate` needs no Heat: with `reasons`, it follows a pasted status
reason through the templates.
"""
