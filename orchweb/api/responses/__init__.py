"""The bodies of responses.

Most are a `TypedDict` and a function that fills it in. The OpenAPI document is made from the same types, so
mypy keeps the two alike. Serializers would do as much, but take several times longer over a long list.
"""
