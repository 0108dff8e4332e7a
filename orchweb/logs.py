"""Log lines that say which request and which stack they are about, and that hold no secret."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

_facts: ContextVar[Mapping[str, object]] = ContextVar("facts", default=MappingProxyType({}))
_mask: ContextVar[Callable[[str], str]] = ContextVar("mask", default=str)
_CREDENTIAL_IN_PATH = re.compile(r"(/sign-in/|/signal/)[\w.~%-]+")


@contextmanager
def about(mask: Callable[[str], str] | None = None, **facts: object) -> Iterator[None]:
    """Add facts to whatever is logged within the block, and pass its text through `mask`."""
    facts_before, mask_before = _facts.set({**_facts.get(), **facts}), _mask.set(mask or _mask.get())
    try:
        yield
    finally:
        _facts.reset(facts_before)
        _mask.reset(mask_before)


def _safe(text: str) -> str:
    return _CREDENTIAL_IN_PATH.sub(r"\1******", _mask.get()(text))


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        facts = "".join(f" {name}={value}" for name, value in _facts.get().items())
        return super().formatMessage(record) + facts

    def format(self, record: logging.LogRecord) -> str:
        return _safe(super().format(record))


class JsonFormatter(logging.Formatter):
    """One object to a line."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _safe(record.getMessage()),
            **_facts.get(),
        }
        if record.exc_info:
            entry["exception"] = _safe(self.formatException(record.exc_info))
        return json.dumps(entry, default=str)
