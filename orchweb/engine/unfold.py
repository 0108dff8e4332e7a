"""Makes stack nodes: the root from a blueprint, and a child from the resource that holds it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import yaml

from orchweb.engine.diagnose import diagnose
from orchweb.engine.state import StackState
from orchweb.engine.tree import ResourceNode, StackNode, Tree
from orchweb.hot import codes
from orchweb.hot.diagnostics import Diagnostic
from orchweb.hot.environment import Environment, read_environments
from orchweb.hot.parameters import Setting, bind
from orchweb.hot.places import Document, split_lines
from orchweb.hot.problems import Problem, ProblemError, errors_in
from orchweb.hot.registry import Registry
from orchweb.hot.template import Template
from orchweb.resources.base import Child


@dataclass(frozen=True)
class Unfolded:
    node: StackNode | None
    """None if a mistake leaves nothing to go on with."""
    diagnostics: list[Diagnostic]


def unfold_root(tree: Tree, state: StackState) -> Unfolded:
    blueprint, bundle = tree.blueprint, tree.bundle
    problems: list[Problem] = []
    template = None
    try:
        if sum(map(len, blueprint.files.values())) > bundle.limits.bundle_bytes:
            raise ProblemError(bundle.limits.exceeded("bundle_bytes", "The size of all the files in bytes"))
        template = bundle.template(bundle.find(blueprint.template, ""))
        problems += template.problems
    except ProblemError as error:
        problems += error.problems
    environment = _read_environment(tree, template, problems)
    if template is None or environment is None:
        _hide_unread(tree, template)
        return Unfolded(None, [diagnose(problem, state) for problem in problems])
    given = dict(environment.parameters)
    given |= {
        name: Setting(value, None, given.get(name))
        for name, value in blueprint.parameters.items()
        if value is not None
    }
    binding = bind(template, given, environment.defaults, tree.checking, require_values=tree.deploying)
    _learn_secrets(tree, template, given, environment, binding.values)
    node = StackNode(tree, state, template, environment, binding.values)
    tree.size += len(node.nodes)
    if tree.size > bundle.limits.resources:
        problems.append(
            bundle.limits.exceeded("resources", "The number of resources").under(template.place / "resources")
        )
    problems += binding.given_problems + binding.problems
    return Unfolded(node, [*(diagnose(problem, state) for problem in problems), *node.diagnostics])


def _read_environment(tree: Tree, template: Template | None, problems: list[Problem]) -> Environment | None:
    """None if a file cannot be read, since whatever it was to provide would be reported as missing."""
    unread: list[Problem] = []

    def documents(names: Iterable[str]) -> list[Document]:
        read = []
        for name in names:
            try:
                document, warnings = tree.bundle.document(
                    name if name in tree.bundle.files else tree.bundle.find(name, "")
                )
            except ProblemError as error:
                unread.extend(error.problems)
            else:
                read.append(document)
                problems.extend(warnings)
        return read

    user, operator = documents(tree.blueprint.environments), documents(tree.blueprint.operator_environments)
    environment, mistakes = read_environments(
        user, operator, lambda name: tree.bundle.declared_types.get(name)
    )
    problems += unread + mistakes
    return None if unread or errors_in(mistakes) else environment


def _hide_unread(tree: Tree, template: Template | None) -> None:
    """With no parse to go by, mask the lines of environments that seem to set a hidden parameter."""
    hidden = [name for name, parameter in template.parameters.items() if parameter.hidden] if template else []
    for name in tree.blueprint.environments:
        for number, line in enumerate(split_lines(tree.bundle.files.get(name, "")), 1):
            if hidden and (match := re.search(rf"\b({'|'.join(map(re.escape, hidden))})\W?\s*[:=]\s*", line)):
                tree.secrets.spans.add((name, number, match.end() + 1, number))


def unfold_child(parent: ResourceNode, child: Child, state: StackState) -> Unfolded:
    stack, owner, template = parent.stack, parent.state, child.template
    tree, place = stack.tree, parent.definition.place
    if child.isolated:
        environment = Environment(registry=Registry(operator=stack.environment.registry.operator))
    else:
        environment = stack.environment.below(owner.name, parent.implementation.entry)
    given = {
        name: Setting(value, place.below((*child.parameters_at, name)))
        for name, value in child.parameters.items()
    }
    binding = bind(
        template, given, environment.defaults, tree.checking, parent=None if child.isolated else place
    )
    _learn_secrets(tree, template, given, environment, binding.values)
    diagnostics = [diagnose(problem, stack.state, owner) for problem in binding.given_problems]
    if refusal := _too_much(parent, template, environment, binding.values):
        return Unfolded(None, [*diagnostics, diagnose(refusal, stack.state, owner)])
    state.is_group = child.is_group
    parent.child = StackNode(tree, state, template, environment, binding.values, parent)
    tree.size += len(parent.child.nodes)
    diagnostics += (diagnose(problem, state) for problem in (*template.problems, *binding.problems))
    return Unfolded(parent.child, diagnostics + parent.child.diagnostics)


def _too_much(
    parent: ResourceNode, template: Template, environment: Environment, parameters: Mapping[str, object]
) -> Problem | None:
    tree, limits = parent.stack.tree, parent.stack.tree.bundle.limits
    ancestors = [parent.stack]
    while ancestors[-1].parent:
        ancestors.append(ancestors[-1].parent.stack)
    for distance, ancestor in enumerate(ancestors):
        same = ancestor.template is template and ancestor.environment.registry == environment.registry
        if same and ancestor.parameters == parameters:
            files = [
                stack.template.place.file for stack in ancestors[distance::-1] if not stack.state.is_group
            ]
            chain = " → ".join([*files, template.place.file])
            return codes.CYCLE("A template holds itself without end: {chain}.", chain=chain, at=("type",))
    if len(ancestors) > limits.nesting_depth:
        return limits.exceeded("nesting_depth", "The depth of nested stacks")
    if tree.size + len(template.resources) > limits.resources:
        return limits.exceeded("resources", "The number of resources, at all depths,")
    return None


def _learn_secrets(
    tree: Tree,
    template: Template,
    given: Mapping[str, Setting],
    environment: Environment,
    values: Mapping[str, object],
) -> None:
    """Learn each hidden parameter's value, and those that it beat, wherever they are written."""
    for name, parameter in template.parameters.items():
        if not parameter.hidden:
            continue
        tree.secrets.add(values[name])
        default = Setting(parameter.default, parameter.place / "default")
        for setting in (given.get(name), environment.defaults.get(name), default):
            while setting:
                if setting.value not in (None, "", [], {}):
                    tree.secrets.add(setting.value)
                    if setting.place and not _is_call(setting):
                        tree.secrets.add_place(setting.place)
                setting = setting.overrides


def _is_call(setting: Setting) -> bool:
    """Whether a parent computes the value, so that what is written there is no secret."""
    return bool(
        setting.place
        and setting.place.path[:1] == ("resources",)
        and isinstance(setting.place.node, yaml.MappingNode)
    )
