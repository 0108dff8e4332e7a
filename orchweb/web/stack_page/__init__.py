"""What a stack's page shows. The view is `views.stack`.

The page has a stage, for the graph, the tree, the `timeline` or a script's output, and beside that a `panel`
about the selected node. The `query` string says what each of them shows.
"""
