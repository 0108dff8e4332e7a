"""The Heat-compatible REST API.

A request goes from `urls` to one of the `views`. That checks it with `serializers`, reads with `queries` or
changes something with `stacks.operations`, and answers with one of the `responses`.
"""
