"""How views describe themselves in the OpenAPI document."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers

from orchweb.api.protocol import TOKEN_HEADER, TokenAuthentication

Handler = TypeVar("Handler", bound=Callable[..., Any])


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "apiKey", "in": "header", "name": TOKEN_HEADER}


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        view: Any = self.view
        return f"{type(view).__name__}.{view.action}.{self.method.lower()}"

    def get_tags(self) -> list[str]:
        return [type(self.view).__name__]


class Refusal(serializers.Serializer[Any]):
    code = serializers.IntegerField()
    title = serializers.CharField()
    explanation = serializers.CharField()
    error = serializers.DictField(help_text="Its `type` and `message` are as in Heat.")
    diagnostics = serializers.ListField(child=serializers.DictField())


@cache
def _envelope(key: str, shape: type[serializers.Serializer[Any]], many: bool) -> Any:
    return inline_serializer(f"{shape.__name__}{'List' if many else 'Envelope'}", {key: shape(many=many)})


def documented(
    response: Any = dict,
    *,
    under: str = "",
    many: bool = False,
    status: int = 200,
    body: Any = None,
    query: Any = None,
) -> Callable[[Handler], Handler]:
    """`response` is a serializer's class, which lies `under` a key if one is named, or None for no body."""
    if under:
        response = _envelope(under, response, many)
    return extend_schema(
        request=body, parameters=[query] if query else None, responses={status: response, "4XX": Refusal}
    )
