"""The bodies of responses.

Most are a `TypedDict` and a function that fills it in. The OpenAPI document is made from the same types, so
mypy keeps their keys alike. Serializers would do as much, but take several times longer over a long list.
There, a field that is declared as an id or a time may hold its text already: see `database.sql_text`.
"""
