"""Fields that take exactly what they say, and the base classes of bodies and query strings."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from orchweb.hot.values import Value

LARGEST = 2**31 - 1
"""What a database is sure to take as a number."""


def refuse_nuls(value: Value) -> None:
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            refuse_nuls(item)
    elif isinstance(value, str) and "\0" in value:
        raise serializers.ValidationError("Null characters are not allowed.")


class Text(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        options = {"required": False, "allow_blank": True, "trim_whitespace": False} | options
        super().__init__(**options)

    def to_internal_value(self, data: Value) -> str:
        return data if isinstance(data, str) else self.fail("invalid")


class Flag(serializers.BooleanField):
    def __init__(self, **options: Any) -> None:
        options = {"required": False} | options
        super().__init__(**options)


class Count(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, min_value=0, max_value=LARGEST, **options)


class Several(serializers.ListField):
    """A list in a body, or a parameter that is repeated in a query."""

    def __init__(self, child: Any = None, **options: Any) -> None:
        options = {"required": False, "max_length": 500} | options
        super().__init__(child=child or Text(), **options)


class Tags(Several):
    """A list, or text with commas between the tags."""

    def __init__(self, **options: Any) -> None:
        super().__init__(Text(max_length=80), **options)

    def to_internal_value(self, data: Value) -> list[str]:
        parts = super().to_internal_value(data.split(",") if isinstance(data, str) else data)
        return list(dict.fromkeys(tag for part in parts for tag in part.split(",") if tag))


class Map(serializers.DictField):
    def __init__(self, **options: Any) -> None:
        options.setdefault("validators", [refuse_nuls])
        super().__init__(required=False, **options)


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "object"}]})
class DocumentField(serializers.Field[Value, Value, Value, Value]):
    """YAML or JSON text, or a map. The loader finds what is wrong with text, and can say on which line."""

    def __init__(self, **options: Any) -> None:
        options = {"required": False} | options
        super().__init__(**options)

    def to_internal_value(self, data: Value) -> Value:
        if isinstance(data, dict):
            refuse_nuls(data)
        elif not isinstance(data, str):
            raise serializers.ValidationError("It must be text or a map.")
        return data


class SharedFieldsSerializer(serializers.Serializer[Any]):
    """DRF builds a serializer's fields anew for each request, which takes longer than checking it.

    Ours keep nothing of a request and read no context, so all instances of a class share one set.
    """

    @property
    def fields(self) -> Any:
        return _fields_of(type(self))


@cache
def _fields_of(serializer: type[SharedFieldsSerializer]) -> Any:
    return super(SharedFieldsSerializer, serializer()).fields


class Query(SharedFieldsSerializer):
    """A query string. Unlike a body, it may hold names that mean nothing here."""


class Body(SharedFieldsSerializer):
    """The JSON of a request. A field that is null counts as left out."""

    def to_internal_value(self, data: Value) -> Value:
        if isinstance(data, Mapping):
            data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)
