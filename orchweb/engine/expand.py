"""Makes stack nodes: the root from a blueprint, and a child from the resource that holds it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import diagnose
from orchweb.engine.plan.prepare import plan_context
from orchweb.engine.state import StackState
from orchweb.engine.tree import ResourceNode, StackNode, Tree
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.environment.reader import Environment, read_environments
from orchweb.hot.parameters.binding import Setting, bind, immutable_changes
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.secrets.declarations import mask_written
from orchweb.hot.secrets.returned_masks import holds_mask
from orchweb.hot.template.reader import Template
from orchweb.hot.values import Value, reveal
from orchweb.resources.base import Child, NestingType


@dataclass(frozen=True)
class Expansion:
    node: StackNode | None
    """None if a mistake leaves nothing to go on with."""
    diagnostics: list[Diagnostic]


def expand_root(tree: Tree, state: StackState) -> Expansion:
    blueprint, bundle = tree.blueprint, tree.bundle
    problems: list[Problem] = []
    template = None
    if bundle.is_too_large:
        too_large = bundle.limits.exceeded("bundle_bytes", "The size of all the files in bytes")
        return Expansion(None, [diagnose(too_large, state)])
    try:
        template = bundle.template(_name_of(blueprint.template, tree))
        problems += template.problems
    except ProblemError as error:
        problems += error.problems
    environment = _read_environment(tree, problems)
    if template is None:
        return Expansion(None, [diagnose(problem, state) for problem in problems])
    given = root_settings(blueprint, environment)
    binding = bind(template, given, environment.defaults, tree.checking, require_values=tree.deploying)
    _learn_secrets(tree, template, given, environment, binding.values)
    problems += _returned_masks(tree, template, given, environment, binding.values, state)
    node = StackNode(tree, state, template, environment, binding.values)
    tree.size += len(node.nodes)
    if tree.size > bundle.limits.resources:
        problems.append(
            bundle.limits.exceeded("resources", "The number of resources").under(
                template.source / "resources"
            )
        )
    problems += binding.given_problems + binding.problems
    return Expansion(node, [*(diagnose(problem, state) for problem in problems), *node.diagnostics])


def root_settings(blueprint: Blueprint, environment: Environment) -> dict[str, Setting]:
    """What is given to the root's parameters. The request beats the environments."""
    written = environment.parameters
    return dict(written) | {
        name: Setting(value, None, written.get(name))
        for name, value in blueprint.parameters.items()
        if value is not None or name not in written
    }


def _name_of(file: str, tree: Tree) -> str:
    return file if file in tree.bundle.files else tree.bundle.find(file, "")


def _read_environment(tree: Tree, problems: list[Problem]) -> Environment:
    unread: list[Problem] = []

    def documents(names: Iterable[str]) -> list[Document]:
        read = []
        for name in names:
            try:
                document, warnings = tree.bundle.document(_name_of(name, tree))
            except ProblemError as error:
                unread.extend(error.problems)
            else:
                read.append(document)
                problems.extend(warnings if name in tree.blueprint.environments else ())
        return read

    user, operator = documents(tree.blueprint.environments), documents(tree.blueprint.operator_environments)
    environment, mistakes = read_environments(
        user, operator, lambda name: tree.bundle.declared_types.get(name)
    )
    problems += unread + mistakes
    return replace(environment, lost=True) if unread else environment


def expand_child(parent: ResourceNode, child: Child, state: StackState) -> Expansion:
    stack, owner, template = parent.stack, parent.state, child.template
    tree, source = stack.tree, parent.definition.source
    environment = stack.environment.below(owner.name, parent.implementation.entry)
    given = {
        name: Setting(value, source.below((*child.parameters_at, name)))
        for name, value in child.parameters.items()
    }
    binding = bind(
        template, given, environment.defaults, tree.checking, parent=None if child.isolated else source
    )
    _learn_secrets(tree, template, given, environment, binding.values)
    binding.given_problems += _returned_masks(tree, template, given, environment, binding.values, state)
    diagnostics = [diagnose(problem, stack.state, owner) for problem in binding.given_problems]
    if refusal := _too_much(parent, template, environment, binding.values):
        return Expansion(None, [*diagnostics, diagnose(refusal, stack.state, owner)])
    if owner.previous is not None:
        binding.problems += immutable_changes(template, state.parameters, binding.values)
    state.is_group = child.is_group
    parent.child = StackNode(tree, state, template, environment, binding.values, parent)
    tree.size += len(parent.child.nodes)
    diagnostics += (diagnose(problem, state) for problem in (*template.problems, *binding.problems))
    return Expansion(parent.child, diagnostics + parent.child.diagnostics)


def expand_again(node: ResourceNode) -> StackNode | None:
    """The node of a child stack that has been built from the present templates."""
    state = node.state
    child = (
        state.resource_type.child(state, plan_context(node))
        if isinstance(state.resource_type, NestingType)
        else None
    )
    return expand_child(node, child, state.nested).node if child and state.nested else None


def ancestors_of(node: ResourceNode) -> list[StackNode]:
    """The stacks that hold a resource, innermost first."""
    return [node.stack, *(ancestors_of(node.stack.parent) if node.stack.parent else ())]


def _too_much(
    parent: ResourceNode, template: Template, environment: Environment, parameters: Mapping[str, object]
) -> Problem | None:
    tree, limits = parent.stack.tree, parent.stack.tree.bundle.limits
    ancestors = ancestors_of(parent)
    for distance, ancestor in enumerate(ancestors):
        same = ancestor.template is template and ancestor.environment.registry == environment.registry
        if same and ancestor.parameters == parameters:
            files = [
                stack.template.source.file for stack in ancestors[distance::-1] if not stack.state.is_group
            ]
            chain = " → ".join([*files, template.source.file])
            return codes.CYCLE("A template holds itself without end: {chain}.", chain=chain, at=("type",))
    if len(ancestors) > limits.nesting_depth:
        return limits.exceeded("nesting_depth", "The depth of nested stacks")
    if tree.size + len(template.resources) > limits.resources:
        return limits.exceeded("resources", "The number of resources, at all depths,")
    return None


def _returned_masks(
    tree: Tree,
    template: Template,
    given: Mapping[str, Setting],
    environment: Environment,
    values: Mapping[str, Value],
    state: StackState,
) -> list[Problem]:
    """Refuse the mask as a hidden parameter's new value. A stack that has it already must stay usable."""
    problems = []
    for name, parameter in template.parameters.items() if tree.deploying else ():
        value = values[name]
        if parameter.hidden and holds_mask(value) and reveal(value) != reveal(state.parameters.get(name)):
            setting = given.get(name) or environment.defaults.get(name)
            problem = codes.MASKED_SECRET(
                "The hidden parameter {name} is given ******, which masks a secret and is not its value.",
                name=name,
                at=(setting and setting.source) or parameter.source,
                hint="Give the secret itself.",
            )
            problems.append(problem)
    return problems


def _learn_secrets(
    tree: Tree,
    template: Template,
    given: Mapping[str, Setting],
    environment: Environment,
    values: Mapping[str, object],
) -> None:
    """Learn each hidden parameter's value, and those that it beat, wherever they are written."""
    hidden = [name for name, parameter in template.parameters.items() if parameter.hidden]
    tree.secrets.names.update(hidden)
    for name in hidden:
        tree.secrets.add(values[name])
        tree.secrets.add(template.parameters[name].default)
        for setting in (given.get(name), environment.defaults.get(name)):
            while setting:
                tree.secrets.add(setting.value)
                if setting.source:
                    mask_written(setting.source, tree.secrets)
                setting = setting.overrides
    for name in given.keys() - template.parameters.keys() if hidden else ():
        if source := given[name].source:  # It may be a hidden one, misspelt.
            mask_written(source, tree.secrets)
