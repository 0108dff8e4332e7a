"""What an editor asks about a file that may be half typed. The language server and the dashboard both ask.

`syntax` reads the text, and a `Library` knows the files around it. The grammars say which names may stand at
each place, and what those mean. Completion lists them, and the other services look one of them up.
"""
