"""Applies the lints to what validation walks through."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from orchweb.engine.diagnose import diagnose
from orchweb.engine.implementation import is_built_in
from orchweb.engine.state import ResourceState
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.environment.binding import Setting
from orchweb.hot.evaluation.expressions import INDEX
from orchweb.hot.lints import index, scalars
from orchweb.hot.lints.alternatives import lint_alternatives
from orchweb.hot.lints.calls import lint_calls, lint_setting
from orchweb.hot.lints.parameter_values import lint_defaults, lint_overridden
from orchweb.hot.lints.registry_entries import lint_rules, lint_targets, lint_wildcards
from orchweb.hot.lints.replacements import lint_replacements
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.secrets.declarations import Names


def alternatives(node: ResourceNode) -> Iterable[Problem]:
    """What is wrong with the values between which an `if` has yet to choose."""
    resource_type = node.implementation.resource_type
    if not resource_type.properties or resource_type.ignores_properties:
        return ()
    return lint_alternatives(node.definition, resource_type.properties, node.stack.scope)


class Linter:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._found: list[Diagnostic] = []
        self._seen: set[SourceRef] = set()
        self._finished: set[SourceRef] = set()
        self._mentions: dict[str, bool] = {}
        self._unreplaced: list[tuple[set[str], list[Diagnostic]]] = []
        self._replaced: set[str] = set()
        """Texts with `%index%` that reach a group, which may be by way of some other resource."""

    @property
    def warnings(self) -> list[Diagnostic]:
        replaced = "\0".join(self._replaced)
        kept = (found for texts, found in self._unreplaced if not any(text in replaced for text in texts))
        return self._found + [warning for found in kept for warning in found]

    def stack(self, stack: StackNode) -> None:
        if stack.parent is None:
            self._report(self._environment(stack), stack)
        if not stack.state.is_group and self._is_new(stack.template.source):
            for lint in (lint_calls, index.lint_index, scalars.lint_scalars):
                self._report(stack.template.source.document.scanned(lint, stack.template), stack)
            self._report(self._parameters(stack), stack)

    def finish(self, stack: StackNode) -> None:
        """The lints that evaluate, and so need the stack's resources prepared."""
        if not stack.state.is_group and (source := stack.template.source) not in self._finished:
            self._finished.add(source)
            self._report(lint_replacements(stack.template, stack.scope), stack)

    def resource(self, node: ResourceNode, state: ResourceState) -> None:
        definition = node.definition
        is_group = "index_var" in (state.resource_type.properties or ())
        if is_group and state["index_var"] == INDEX:
            self._replaced |= index.indexed_texts(state.properties)
        if not self._is_new(definition.source):
            return
        self._report(map(Problem.as_warning, alternatives(node)), node.stack)
        if not isinstance(definition.properties, dict):
            return
        self._report(self._properties(node, state), node.stack)
        is_leaf = not is_group and node.implementation.file is None
        if is_leaf and self._mentions_index(node) and (texts := index.indexed_texts(state.properties)):
            problems = index.left_over(definition.properties, definition.source / "properties")
            self._unreplaced.append((texts, [diagnose(problem, state.stack) for problem in problems]))

    def _mentions_index(self, node: ResourceNode) -> bool:
        if (file := node.definition.source.file) not in self._mentions:
            self._mentions[file] = INDEX in node.stack.tree.bundle.files.get(file, INDEX)
        return self._mentions[file]

    def _is_new(self, source: SourceRef) -> bool:
        is_new = source not in self._seen
        self._seen.add(source)
        return is_new

    def _report(self, problems: Iterable[Problem], stack: StackNode) -> None:
        self._found += (diagnose(problem, stack.state) for problem in problems)

    def _environment(self, root: StackNode) -> Iterator[Problem]:
        environment, bundle = root.environment, root.tree.bundle
        operators = root.tree.blueprint.operator_environments
        own = {
            name: setting
            for name, setting in environment.defaults.items()
            if setting.source and setting.source.file not in operators
        }
        yield from lint_defaults(own, self._names.declared)
        yield from lint_overridden(environment.parameters)
        for file in root.tree.blueprint.environments:
            with suppress(ProblemError, KeyError):  # A broken or missing file has been reported.
                yield from lint_rules(bundle.document(file)[0], root.template.resources)
        yield from lint_wildcards(environment.registry, is_built_in)
        yield from lint_targets(environment.registry, bundle)
        for setting in (*own.values(), *environment.parameters.values()):
            if setting.source:
                yield from lint_setting(setting.value, setting.source)

    def _parameters(self, stack: StackNode) -> Iterator[Problem]:
        environment = stack.environment
        for name, parameter in stack.template.parameters.items():
            default = Setting(parameter.default, parameter.source / "default")
            for setting in (default, environment.defaults.get(name), environment.parameters.get(name)):
                if setting and setting.source:
                    hidden = name in self._names.hidden
                    yield from scalars.lint_parameter_value(parameter, setting.value, setting.source, hidden)

    def _properties(self, node: ResourceNode, state: ResourceState) -> Iterator[Problem]:
        file, schema = node.implementation.file, state.resource_type.properties or {}
        parameters = node.stack.tree.bundle.template(file).parameters if file else {}
        for name, value in node.definition.properties.items():
            source = node.definition.source / "properties" / name
            if name in parameters:
                yield from scalars.lint_parameter_value(
                    parameters[name], value, source, name in self._names.hidden
                )
            elif isinstance(state.attributes.get(name), str):  # The type itself made text of it.
                yield from scalars.as_text(value, source)
            elif name in schema:
                yield from scalars.lint_property(schema[name], value, source)
