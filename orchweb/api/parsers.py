"""Requests are read as JSON, whatever their content type."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import IO, Any

from django.conf import settings
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from orchweb.api.errors import ApiError
from orchweb.hot.loading.loader import parse_json
from orchweb.hot.values import NODE_BYTES, Value, is_deeper

ENVELOPE_DEPTH = 4
"""How far down in a request a template or a value may begin."""
_PART = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]')


class BoundedJSONParser(BaseParser):
    """Takes only what can be stored and sent on: no NaN, no half of a surrogate pair, nothing too deep."""

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Value:
        assert parser_context
        max_bytes, max_levels = parser_context["view"].max_bytes, settings.LIMITS.yaml_depth
        if len(body := stream.read(max_bytes + 1)) > max_bytes:
            raise _over_limit(f"{max_bytes:,} bytes")
        if _has_more_parts_than(max_parts := settings.LIMITS.value_bytes // NODE_BYTES, body):
            raise _over_limit(f"{max_parts:,} texts, commas and brackets")
        try:
            data = parse_json(body.decode())
            if is_deeper(data, max_levels + ENVELOPE_DEPTH):
                raise RecursionError
        except RecursionError:
            raise ParseError(f"The request is nested more than {max_levels} levels deep.") from None
        except UnicodeError:
            raise ParseError("The request is not valid Unicode text in UTF-8.") from None
        except ValueError as error:
            raise ParseError(f"The request is not valid JSON: {str(error)[:200]}") from None
        return data


def _over_limit(limit: str) -> ApiError:
    return ApiError(f"The request is over the limit of {limit}.", error_type="RequestLimitExceeded")


def _has_more_parts_than(max_parts: int, body: bytes) -> bool:
    """Parsed, a body of empty maps would take over twenty times its size."""
    return len(body) > max_parts and any(islice(_PART.finditer(body), max_parts, None))


class AlwaysJSON(BaseContentNegotiation):
    """Guests and scripts send JSON under any content type, or none, and Heat takes it."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
