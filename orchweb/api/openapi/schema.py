"""Tells drf-spectacular what the views' `documented` decorators say."""

from typing import Any, is_typeddict

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent, build_array_type, build_object_type, resolve_type_hint

from orchweb.api.authentication import TOKEN_HEADER, TokenAuthentication
from orchweb.api.errors import Refusal


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "apiKey", "in": "header", "name": TOKEN_HEADER}


class Schema(AutoSchema):
    view: Any

    @property
    def documented(self) -> Any:
        return getattr(getattr(self.view, self.view.action), "documented", None)

    def is_excluded(self) -> bool:
        return self.documented is None

    def get_operation_id(self) -> str:
        return f"{self.get_tags()[0]}.{self.view.action}.{self.method.lower()}"

    def get_tags(self) -> list[str]:
        """Generated clients name their methods by tags and operation ids, so a view set keeps its name."""
        return [type(self.view).__name__.removesuffix("ViewSet")]

    def get_override_parameters(self) -> list[Any]:
        return [self.documented.query] if self.documented.query else []

    def get_request_serializer(self) -> Any:
        return self.documented.body

    def get_response_serializers(self) -> Any:
        response, key = self.documented.response, self.documented.under
        if is_typeddict(response):
            response = self._component(response)
        if self.documented.many:
            response = build_array_type(response)
        if key:
            response = build_object_type({key: response}, required=[key])
        return {self.documented.status: response, "4XX": self._component(Refusal)}

    def _component(self, shape: type) -> Any:
        """Define a `TypedDict` in the document, once, and return a reference to it."""
        schema = resolve_type_hint(shape)  # type: ignore[no-untyped-call]
        component = ResolvedComponent(shape.__name__, ResolvedComponent.SCHEMA, schema, shape)  # type: ignore[no-untyped-call]
        self.registry.register_on_missing(component)
        return component.ref
