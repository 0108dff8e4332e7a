"""Makes stack nodes: the root from a blueprint, and a child from the resource that holds it.

Validation, runs, value traces and the reading of Heat's stacks all expand nested stacks here.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.dependencies import order_resources
from orchweb.engine.diagnose import diagnose
from orchweb.engine.state import StackState
from orchweb.engine.tree import ResourceNode, StackNode, Tree
from orchweb.hot import codes
from orchweb.hot.conversions import Typed
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.environment.binding import Setting, bind, immutable_changes
from orchweb.hot.environment.reader import Environment, read_environments
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.secrets.declarations import mask_written
from orchweb.hot.secrets.echoes import holds_mask
from orchweb.hot.template.reader import Template
from orchweb.hot.values import BROKEN, Value, Why, reveal
from orchweb.resources.base import Child, NestingType
from orchweb.resources.nesting.groups import GroupType


class Expansion(Struct, frozen=True):
    node: StackNode | None = None
    """None if a mistake leaves nothing to go on with, or if the child is not known yet."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    child: Child | None = None
    """What the resource's type asked for, if it could tell."""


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
    order_resources(node)
    tree.size += len(node.nodes)
    if tree.size > bundle.limits.resources:
        too_many = bundle.limits.exceeded("resources", "The number of resources")
        problems.append(too_many.under(template.source / "resources"))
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
    if untold := {name: Setting(value) for name, value in tree.blueprint.untold_defaults.items()}:
        environment = replace(environment, defaults={**untold, **environment.defaults})
    return replace(environment, lost=True) if unread else environment


def expand_child(
    node: ResourceNode, state: StackState, *, certain: bool = True, members: Sequence[str] | None = None
) -> Expansion:
    """Expand a prepared resource into `state`. A group is taken to hold `members`, if they are given.

    A template may hold itself until a count or a condition ends that. So unless the resource is `certain` to
    exist, it does not expand into a template that is above it already.
    """
    owner = draft = node.state
    if not isinstance(owner.resource_type, NestingType) or owner.external:
        return Expansion()
    if members is not None and isinstance(owner.resource_type, GroupType):
        owner.resource_type.set_members(draft := owner.draft(), members)
    try:
        child = owner.resource_type.child(draft, node.context)
    except ProblemError as error:
        return Expansion(None, [diagnose(problem, owner.stack, owner) for problem in error.problems])
    if child is None or (not certain and any(stack.template is child.template for stack in node.ancestors)):
        return Expansion()
    expansion = expand_into(node, child, state)
    node.child = expansion.node
    return expansion


def expand_sample(node: ResourceNode) -> Expansion:
    """For validation: one member of a group whose count is 0 or unknown."""
    group = node.state
    if not isinstance(group.resource_type, GroupType) or not group.resource_type.needs_sample(group):
        return Expansion()
    expansion = expand_child(node, group.new_stack(planned=True), members=["0"])
    node.sample, node.child = expansion.node, None
    return expansion


def expand_again(node: ResourceNode) -> StackNode | None:
    """The node of a child stack that has been built from the present templates."""
    nested = None if node.state.is_placeholder else node.state.nested
    return expand_child(node, nested).node if nested else None


def expand_into(parent: ResourceNode, child: Child, state: StackState) -> Expansion:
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
        return Expansion(None, [*diagnostics, diagnose(refusal, stack.state, owner)], child)
    if owner.previous is not None:
        binding.problems += immutable_changes(template, state.parameters, binding.values)
    if tree.supposing:
        binding.values |= supposed_values(template, but=given)
    state.is_group = child.is_group
    tree.opened.add(template.source.file)
    node = StackNode(tree, state, template, environment, binding.values, parent, child)
    order_resources(node)
    tree.size += len(node.nodes)
    diagnostics += (diagnose(problem, state) for problem in (*template.problems, *binding.problems))
    return Expansion(node, diagnostics + node.diagnostics, child)


def supposed_values(template: Template, but: Collection[str]) -> dict[str, Value]:
    """For each parameter, a value of which only the type is known."""
    return {
        name: Typed(f"the parameter {name}", Why.SUPPOSED, type=parameter.type) if parameter.type else BROKEN
        for name, parameter in template.parameters.items()
        if name not in but
    }


def _too_much(
    parent: ResourceNode, template: Template, environment: Environment, parameters: Mapping[str, object]
) -> Problem | None:
    tree, limits = parent.stack.tree, parent.stack.tree.bundle.limits
    ancestors = parent.ancestors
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
        if source := given[name].source:  # The name may be a hidden one, misspelt.
            mask_written(source, tree.secrets)
