"""Responses are JSON, with times as Heat writes them."""

from datetime import UTC, datetime
from typing import Any

from rest_framework.renderers import JSONRenderer
from rest_framework.utils.encoders import JSONEncoder


class HeatEncoder(JSONEncoder):
    def default(self, value: Any) -> Any:
        if isinstance(value, datetime):
            return f"{value.astimezone(UTC).isoformat()[:19]}Z"
        return super().default(value)


class HeatRenderer(JSONRenderer):
    encoder_class = HeatEncoder
