"""Test files, each of which deploys one rehearsed stack several times.

`suites` reads a file, and `runner` deploys its runs. `expectations` judges each: by `matching` its values,
whose `origins` explain a failure, by its `changes`, and by the `addresses` that the stack has had.
"""
