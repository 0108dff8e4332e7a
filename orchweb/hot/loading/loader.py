"""Turns text into a located `Document`, reading it as Heat does: as JSON, else as YAML 1.1."""

import json
import math
import re
from collections.abc import Callable
from itertools import islice

import yaml

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Document, SourceMap
from orchweb.hot.limits import Limits
from orchweb.hot.loading.builder import Builder, too_deep, too_large
from orchweb.hot.loading.reconstruction import Reconstruction
from orchweb.hot.loading.syntax_errors import syntax_problem
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import NODE_BYTES, Value, is_deeper

_SURROGATE = re.compile("[\ud800-\udfff]")


def load(name: str, text: str, limits: Limits) -> tuple[Document, list[Problem]]:
    """Return the document and any warnings about it, or raise `ProblemError`."""
    text = text.removeprefix("\ufeff")
    unparsed = Document(name, None, lambda: SourceMap(_SURROGATE.sub("\ufffd", text)))
    try:
        if len(text.encode()) > limits.file_bytes:
            raise ProblemError(limits.exceeded("file_bytes", "The size of the file in bytes"))
        return _load_json(name, text, limits) or _load_yaml(name, text, limits, unparsed)
    except RecursionError:
        problem = too_deep(limits)
    except UnicodeEncodeError:
        problem = codes.SYNTAX("The file holds half of a Unicode surrogate pair, which is not text.")
    except yaml.YAMLError as error:
        problem = syntax_problem(error, unparsed, limits)
    except ProblemError as error:
        problem = error.problems[0]
    raise ProblemError(problem.under(unparsed.top))


def parse_json(text: str, as_map: Callable[[list[tuple[str, Value]]], Value] | None = None) -> Value:
    """Parse JSON into a value that can be stored and sent on, or raise ValueError."""
    data = json.loads(text, parse_constant=_finite, parse_float=_finite, object_pairs_hook=as_map)
    if "\\ud" in text or "\\uD" in text:
        json.dumps(data, ensure_ascii=False).encode()
    return data


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _load_json(name: str, text: str, limits: Limits) -> tuple[Document, list[Problem]] | None:
    is_flat, repeats = "\n" not in text.strip(), False

    def as_map(pairs: list[tuple[str, Value]]) -> Value:
        nonlocal repeats
        repeats |= len(entries := dict(pairs)) < len(pairs)
        return entries

    try:
        data = parse_json(text, None if is_flat else as_map)
    except UnicodeEncodeError:
        raise
    except ValueError:
        return None
    if is_deeper(data, limits.yaml_depth):
        raise RecursionError
    if is_flat:
        return Document(name, data, lambda: Reconstruction(data), reconstructed=True), []
    builder = Builder(Document(name, data, lambda: _layout(text, limits, builder)), limits)
    if repeats:  # JSON has nothing else to warn of, so otherwise positions can wait until one is asked for.
        _ = builder.document.source_map
    return builder.document, list(builder.warnings)


def _layout(text: str, limits: Limits, builder: Builder) -> SourceMap:
    """Find positions in text whose data is already known. JSON is YAML, but for tabs and surrogates."""
    readable = re.sub(r"\\u[dD]([89a-fA-F])", r"\\u0\1", text.replace("\t", " "))
    try:
        root = _compose(readable, limits)
        builder.build(root)
    except (yaml.YAMLError, ProblemError, RecursionError):
        return SourceMap(text)
    return SourceMap(text, root, builder.entries)


def _load_yaml(name: str, text: str, limits: Limits, unparsed: Document) -> tuple[Document, list[Problem]]:
    root = _compose(text, limits)
    builder = Builder(Document(name, None, lambda: SourceMap(text, root, builder.entries)), limits, unparsed)
    builder.document.data = builder.build(root)
    return builder.document, builder.warnings


def _compose(text: str, limits: Limits) -> yaml.Node | None:
    """A node takes 300 bytes, so those of a long text are counted before any is made."""
    if len(text) > (most := limits.expanded_bytes // NODE_BYTES):
        nodes = (event for event in yaml.parse(text, yaml.CSafeLoader) if isinstance(event, yaml.NodeEvent))
        if any(islice(nodes, most, None)):
            raise ProblemError(too_large(limits))
    root: yaml.Node | None = yaml.compose(text, yaml.CSafeLoader)
    return root
