"""A script that answers yaql queries, in lines of JSON. It imports nothing of orchweb.

A request is two lines: an `expression` with its limits in `seconds` and `bytes`, and then its data, or
nothing if it is only to be parsed. An answer has a `value`, an `error`, or the name of a `limit`.
Out of time, the process just ends.
"""

import collections.abc  # noqa: F401 (yaql uses it, but does not import it)
import faulthandler
import gc
import json
import os
import re
import string
import sys
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

import yaql
from shortcuts import with_shortcuts  # type: ignore[import-not-found]  # A file beside this script.
from yaql.language import exceptions, specs, utils, yaqltypes

TOO_LARGE = (MemoryError, exceptions.MemoryQuotaExceededException, exceptions.CollectionTooLargeException)
ITEM_BYTES = 8


class _Formatter(string.Formatter):
    def get_field(self, field_name: str, args: Any, kwargs: Any) -> Any:
        if "." in re.sub(r"\[[^]]*]", "", field_name):
            raise ValueError(f"format() cannot read attributes, as in {{{field_name}}}")
        return super().get_field(field_name, args, kwargs)


def _format(__template: str, *args: Any, **kwargs: Any) -> str:
    """yaql 3 dropped `format`, because Python's own would let a template walk the interpreter's objects."""
    return _Formatter().vformat(__template, args, kwargs)


def _finalize(result: Any, engine: Any) -> Any:
    """Runs what is lazy in a result. yaql's own looks up the function that limits each list and map."""
    return utils.convert_output_data(result, partial(utils.limit_iterable, limit_or_engine=engine), engine)


class Interpreter:
    def __init__(self) -> None:
        self._engine = yaql.YaqlFactory().create()
        finalize = specs.name("#finalize")(specs.inject("engine", yaqltypes.Engine())(_finalize))
        self._context = yaql.create_context(finalizer=finalize)
        declared = specs.parameter("__template", yaqltypes.String())(specs.extension_method(_format))
        self._context.register_function(declared, name="format")
        self._parse = lru_cache(maxsize=1024)(self._parse_afresh)

    def _parse_afresh(self, expression: str, size: int) -> Any:
        options = {"memoryQuota": size, "limitIterators": size // ITEM_BYTES, "convertInputData": False}
        settings = {f"yaql.{name}": setting for name, setting in options.items()}
        return with_shortcuts(self._engine(expression, settings))

    def answer(self, request: dict[str, Any], data: bytes) -> bytes:
        try:
            statement = self._parse(request["expression"], request["bytes"])
            if not data:
                return b"{}"
            context = self._context.create_child_context()
            value = statement.evaluate(utils.FrozenDict(data=_input(data)), context)
            text = json.dumps({"value": value}, ensure_ascii=False, allow_nan=False, default=_plain)
            # JSON can spend six characters on one. The caller measures exactly what gets past this.
            if len(text) > 6 * request["bytes"]:
                raise MemoryError
            return text.encode()
        except TOO_LARGE:
            return b'{"limit": "value_bytes"}'
        except Exception as error:
            return json.dumps({"error": _reason(error)}).encode()


@lru_cache(maxsize=1)
def _input(data: bytes) -> Any:
    """Templates put one question after another to the same data."""
    return _frozen(json.loads(data))


def _frozen(value: Any) -> Any:
    if type(value) is dict:
        return utils.FrozenDict({key: _frozen(item) for key, item in value.items()})
    return tuple(map(_frozen, value)) if type(value) is list else value


def _plain(value: object) -> object:
    if isinstance(value, set):
        return list(value)
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%S.%f")
    raise TypeError(f"its result holds a {type(value).__name__}, which JSON cannot express")


def _reason(error: Exception) -> str:
    """Some of yaql's messages quote their data. Cut short, a secret in one could no longer be masked."""
    if isinstance(error, exceptions.MethodResolutionError):
        return re.sub(r" for receiver .*", " for this kind of value", str(error), flags=re.DOTALL)
    if isinstance(error, KeyError):
        return f"there is no key {error}"
    if isinstance(error, StopIteration):
        return "a collection has too few or too many items for first(), last() or single()"
    # A query can spell half of a surrogate pair, which its error may quote.
    return str(error).encode(errors="replace").decode().rstrip(".") or type(error).__name__


def _limit_memory(size: int) -> None:
    """Leave room for the interpreter, and for a few copies of a value, as Python stores it."""
    with suppress(ImportError, ValueError, OverflowError):  # Not every system has this limit.
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (2**28 + 32 * size, most))


def main() -> None:
    gc.set_threshold(50_000)
    interpreter, nowhere = Interpreter(), os.open(os.devnull, os.O_WRONLY)
    for line in sys.stdin.buffer:
        request, data = json.loads(line), sys.stdin.buffer.readline().strip()
        _limit_memory(request["bytes"])
        # This watchdog is a thread in C, so it fires even while a query holds the interpreter's lock.
        faulthandler.dump_traceback_later(request["seconds"], exit=True, file=nowhere)
        answer = interpreter.answer(request, data)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.write(answer + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
