"""Makes JSON data of YAML nodes, within limits, and notes what YAML has silently changed."""

import json
from collections.abc import Iterable
from typing import NoReturn

import yaml
from msgspec import Struct
from yaml.constructor import SafeConstructor

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Document, NodePair, Path, SourceRef, range_of
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import NODE_BYTES, Value

_TAG = "tag:yaml.org,2002:"
_TEXT, _MERGE = f"{_TAG}str", f"{_TAG}merge"
_TEXT_TAGS = {f"{_TAG}{name}" for name in ("str", "timestamp", "value", "merge")}
_SCALARS = {f"{_TAG}{name}": f"construct_yaml_{name}" for name in ("null", "bool", "int", "float", "binary")}
_MAX_SIXTIES = 1_000
"""YAML reads 1:2:3 as a number in base 60, in time that grows with the square of its length."""


def too_large(limits: Limits) -> Problem:
    return limits.exceeded("expanded_bytes", "The size in bytes, with aliases expanded,")


def too_deep(limits: Limits) -> Problem:
    return limits.exceeded("yaml_depth", "The depth of the file's nesting")


def surprise(written: str, text: str, source: SourceRef, *, hidden: bool = False) -> Problem:
    """The warning for an unquoted word that YAML turns into other text."""
    hint = "Put quotes around it to keep it as it is written."
    if hidden:
        message = "YAML reads this as a number or a boolean, which changes its text."
        return codes.YAML_SURPRISE(message, at=source, hint=hint)
    read_as = "a boolean" if text.lower() in ("true", "false") else "a number"
    message = 'YAML reads {written} as {kind}, so the text becomes "{text}".'
    return codes.YAML_SURPRISE(message, written=written, kind=read_as, text=text, at=source, hint=hint)


class _Built(Struct):
    data: Value
    size: int
    depth: int = 1


class Builder:
    """Builds JSON data from YAML nodes. An aliased node is built once, but measured at every use."""

    def __init__(self, document: Document, limits: Limits, unparsed: Document | None = None) -> None:
        self.document, self._limits, self._unparsed = document, limits, unparsed or document
        self.entries: dict[yaml.Node, dict[str, NodePair]] = {}
        self.warnings: list[Problem] = []
        self._built: dict[yaml.Node, _Built | None] = {}
        self._scalars: dict[tuple[str, str], Value] = {}
        self._merged = 0
        self._constructor = SafeConstructor()

    def build(self, root: yaml.Node | None) -> Value:
        return None if root is None else self._node(root, ()).data

    def _node(self, node: yaml.Node, path: Path) -> _Built:
        if isinstance(node, yaml.ScalarNode):
            return _Built(self._scalar(node), NODE_BYTES + len(node.value))
        if node in self._built:
            return self._built[node] or self._refuse(node, codes.SYNTAX("An alias refers to what holds it."))
        if node.tag not in (f"{_TAG}map", f"{_TAG}seq"):
            self._refuse_tag(node)
        if len(path) >= self._limits.yaml_depth:
            raise RecursionError
        self._built[node] = None
        if isinstance(node, yaml.MappingNode):
            entries = self._entries(node, path)
            built = self._parts(entries, [value for _, value in entries.values()], path)
            built.data = dict(zip(entries, built.data, strict=True))
            built.size += sum(map(len, entries))
        else:
            built = self._parts(range(len(node.value)), node.value, path)
        if built.depth > self._limits.yaml_depth:
            raise RecursionError
        if built.size > self._limits.expanded_bytes:
            self._refuse(node, too_large(self._limits))
        self._built[node] = built
        return built

    def _parts(self, steps: Iterable[str | int], nodes: list[yaml.Node], path: Path) -> _Built:
        items, size, depth = [], NODE_BYTES, 1 if nodes else 0
        for step, node in zip(steps, nodes, strict=True):
            if node.tag == _TEXT and type(node) is yaml.ScalarNode:  # as most are
                items.append(node.value)
                size += NODE_BYTES + len(node.value)
            else:
                part = self._node(node, (*path, step))
                items.append(part.data)
                size, depth = size + part.size, max(depth, part.depth)
        return _Built(items, size, depth + 1)

    def _entries(self, node: yaml.MappingNode, path: Path) -> dict[str, NodePair]:
        merged: dict[str, NodePair] = {}
        own: dict[str, NodePair] = {}
        for key_node, value in node.value:
            if key_node.tag == _MERGE:
                for source in reversed(value.value if isinstance(value, yaml.SequenceNode) else [value]):
                    if not isinstance(self._node(source, path).data, dict):
                        self._refuse(key_node, codes.SYNTAX("Only maps can be merged with <<."))
                    merged |= self.entries[source]
                    self._count_merged(key_node, len(self.entries[source]))
                continue
            key = self._key(key_node)
            if key_node.tag not in _TEXT_TAGS and key != (key_node.value.lower() or key):
                at = SourceRef(self.document, (*path, key), range_of(key_node, value))
                self.warnings.append(surprise(key_node.value, key, at))
            if key in own:
                self._warn_of_repeat(key, own[key], (key_node, value), path)
            own[key] = key_node, value
        self.entries[node] = merged | own if merged else own
        return self.entries[node]

    def _count_merged(self, node: yaml.Node, entries: int) -> None:
        """A merge copies, so its cost cannot wait for the size of whatever holds it."""
        self._merged += entries
        if self._merged * 2 * NODE_BYTES > self._limits.expanded_bytes:
            self._refuse(node, too_large(self._limits))

    def _warn_of_repeat(self, key: str, first: NodePair, second: NodePair, path: Path) -> None:
        message = "The key {name} is repeated, so its value on line {line} is ignored."
        at = SourceRef(self.document, (*path, key), range_of(*second))
        self.warnings.append(codes.DUPLICATE_KEY(message, name=key, line=first[0].start_mark.line + 1, at=at))

    def _key(self, node: yaml.Node) -> str:
        """Keys become text as they do in JSON, which is how Heat stores a template."""
        if not isinstance(node, yaml.ScalarNode):
            hint = "Put quotes around text that starts with a brace or a bracket."
            self._refuse(node, codes.SYNTAX("A list or map cannot be a key.", hint=hint))
        key = self._scalar(node)
        return key if isinstance(key, str) else json.dumps(key)

    def _scalar(self, node: yaml.ScalarNode) -> Value:
        if node.tag in _TEXT_TAGS:
            return node.value
        if (node.tag, node.value) not in self._scalars:
            self._scalars[node.tag, node.value] = self._construct(node)
        return self._scalars[node.tag, node.value]

    def _construct(self, node: yaml.ScalarNode) -> Value:
        if node.tag not in _SCALARS:
            self._refuse_tag(node)
        try:
            if node.value.count(":") > _MAX_SIXTIES:
                raise ValueError
            value = getattr(self._constructor, _SCALARS[node.tag])(node)
            value = value.decode() if isinstance(value, bytes) else value
            json.dumps(value, allow_nan=False)
        except (ValueError, LookupError, OverflowError, yaml.YAMLError):
            hint = "Put quotes around it to make it text."
            self._refuse(node, codes.SYNTAX("This value has no equivalent in JSON.", hint=hint))
        return value

    def _refuse_tag(self, node: yaml.Node) -> NoReturn:
        hint = "Put quotes around text that starts with an exclamation mark."
        if node.tag in ("!Ref", "!GetAtt", "!Sub", "!Join", "!If"):
            hint = f"{node.tag} belongs to CloudFormation, which is not supported."
        # The message leaves the tag out, since it may be a password that lacks its quotes.
        self._refuse(node, codes.SYNTAX("Templates cannot use this YAML tag.", hint=hint))

    def _refuse(self, node: yaml.Node, problem: Problem) -> NoReturn:
        raise ProblemError(problem.under(SourceRef(self._unparsed, exact=range_of(node, node))))
