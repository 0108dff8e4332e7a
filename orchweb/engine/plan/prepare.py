"""Evaluates one resource's definition, and decides what to do about it."""

from msgspec import Struct

from orchweb.engine.plan import carry_over
from orchweb.engine.plan.compare import Change, ChangeAction, DesiredResource, choose
from orchweb.engine.refactoring import imports
from orchweb.engine.rehearsal import heard, mock
from orchweb.engine.state import HIDDEN_ID, Action, ResourceState
from orchweb.engine.tree import ResourceNode
from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.problems import Problem, ProblemError, errors_in
from orchweb.hot.schema import Conformance
from orchweb.hot.values import BROKEN, Secret, Unknown, Value, opened, reveal
from orchweb.hot.versions import NEWTON
from orchweb.resources.catalogue import UNCHECKED

DELETION_POLICIES = ("Delete", "Retain", "Snapshot")


class Prepared(Struct, frozen=True):
    node: ResourceNode
    desired: DesiredResource
    change: Change
    draft: ResourceState
    """The resource as it is to be. For an addition or a replacement it is a new one."""
    problems: list[Problem]

    def install(self) -> ResourceState:
        """Make the draft the stack's resource of this name. One that it replaces is retired."""
        stack, draft = self.node.stack.state, self.draft
        state = draft if self.change.action is ChangeAction.REPLACE else self.change.existing
        vars(state).update(vars(draft))
        if stack.members[state.name] is not state:
            stack.retire(state.name, self.node.stack.tree.course.baseline)
            stack.retired.discard(state)
            stack.members[state.name] = state
        for old in stack.former(state.name):  # A policy is meant for the data, wherever that is.
            old.keep_data(state.deletion_policy)
        return state


def prepare(node: ResourceNode, *, planned: bool = False) -> Prepared:
    """Nothing changes until the result is installed."""
    problems = list(node.implementation.problems)
    if problems and _serves_as_it_is(node):
        problems = [
            found.as_warning() if found.code is codes.FACADE_MISMATCH else found for found in problems
        ]
    desired = _evaluate_leniently(node, problems)
    name, course = node.definition.name, node.stack.tree.course
    try:
        change = choose(desired, [node.state, *node.stack.state.former(name)], course)
    except ProblemError as error:
        change = Change(ChangeAction.KEEP, node.state)
        problems += error.problems
    if object_id := imports.object_to_import(desired, change, course):
        change = imports.as_import(change)
    existing = change.existing
    draft = node.new_state() if change.action is ChangeAction.REPLACE else existing.draft()
    draft.resource_type = desired.resource_type
    draft.type, draft.source = node.definition.shown_type, node.definition.source
    draft.registry = None if node.definition.type_is_secret else node.implementation.described_entry
    if not (course.undoing and draft.deletion_policy == "Retain"):  # No rollback takes that back.
        draft.deletion_policy = desired.deletion_policy
    draft.hooks = sorted(node.stack.environment.registry.user.rules(name, "hooks"))
    mock(draft, node.stack.tree.blueprint.mocks)
    problems += _bad_external_id(node, desired.external_id)
    if change.action in (ChangeAction.KEEP, ChangeAction.CONTINUE):
        draft.planned = planned and change.action is ChangeAction.CONTINUE
        return Prepared(node, desired, change, draft, problems)
    draft.previous = existing.properties if change.action is ChangeAction.UPDATE else None
    draft.properties, draft.metadata = desired.properties, desired.metadata
    draft.update_policy = desired.update_policy
    draft.external = desired.external_id is not None
    if isinstance(desired.external_id, str):
        draft.physical_id = desired.external_id
    if desired.hides_id:
        draft.data[HIDDEN_ID] = Secret(desired.external_id)
    if node.implementation.file:
        draft.data["file"] = node.implementation.file
    if object_id:
        imports.mark(draft, object_id, course)
    carry_over.hand_repairs(draft, change.repairs)
    if planned and carry_over.is_unsettled(change):
        draft.planned, draft.attributes = True, carry_over.steady_attributes(change)
    if not draft.external:
        try:
            problems += carry_over.hand_back(draft, desired)
            context = carry_over.with_past(node.context, course, desired, change, draft)
            problems += desired.resource_type.plan(draft, context)
        except ProblemError as error:
            problems += error.problems
    return Prepared(node, desired, change, draft, problems)


def _serves_as_it_is(node: ResourceNode) -> bool:
    """Whether the resource's template is in service, with the same parameters and outputs.

    It may have taken the place of a type before orchweb built that type, and so held templates to it.
    """
    file, child = node.implementation.file, node.state.nested
    if file is None or child is None or not node.state.served:
        return False
    template = node.stack.tree.bundle.template(file)
    parameters = {name for name in child.parameters if not name.startswith("OS::")}
    return child.outputs.keys() == template.outputs.keys() and parameters == template.parameters.keys()


def _evaluate_leniently(node: ResourceNode, problems: list[Problem]) -> DesiredResource:
    """A rehearsal makes up what a definition cannot do without, if only a server could have told it."""
    found: list[Problem] = []
    desired = _evaluate(node, found)
    if node.stack.tree.rehearsing and errors_in(found):
        left: list[Problem] = []
        with node.stack.doubting():
            second = _evaluate(node, left)
        if not errors_in(left):
            desired, found = second, left
    problems += found
    return desired


def _evaluate(node: ResourceNode, problems: list[Problem]) -> DesiredResource:
    definition, source = node.definition, node.definition.source
    resource_type = node.implementation.resource_type
    evaluation = Evaluation(node.stack.scope)
    properties = opened(evaluation.entries(definition.properties, source / "properties"))
    if resource_type.ignores_properties:
        properties = {}
        evaluation.problems = [
            problem if _refused_unread(problem) else problem.as_warning() for problem in evaluation.problems
        ]
    metadata, update_policy, deletion_policy, external_id = (
        (written := getattr(definition, key)) and evaluation.value(written, source / key)
        for key in ("metadata", "update_policy", "deletion_policy", "external_id")
    )
    problems += evaluation.problems
    if node.stack.is_doubting:
        seed = str(node.state.address)
        properties, metadata = heard(properties, resource_type.properties, seed), heard(metadata, None, seed)

    conformance = Conformance(definition.shown_type, node.stack.tree.checking)
    if external_id is not None:
        properties = dict.fromkeys(resource_type.properties or ())
    elif resource_type.properties is not None:
        properties = conformance.map(resource_type.properties, properties, ("properties",))
    elif not isinstance(properties, dict):
        properties = _unknown_properties(node, properties, conformance)
    if resource_type is UNCHECKED or resource_type.ignores_properties:
        update_policy = {}
    update_policy = conformance.map(resource_type.update_policy, update_policy or {}, ("update_policy",))
    deploying = node.stack.tree.deploying  # Until then, a date that has passed may be a default to override.
    problems += (
        found.as_warning() if found.extras.elapsed and not deploying else found
        for found in conformance.problems
    )
    policy = _deletion_policy(node, deletion_policy, problems)
    snapshot, hides_id = node.stack.tree.course.snapshot, isinstance(external_id, Secret)
    saved = None if snapshot is None else snapshot.get(node.state.address.path, {})
    return DesiredResource(
        resource_type, properties, metadata, update_policy, policy, reveal(external_id), hides_id, saved
    )


def _refused_unread(problem: Problem) -> bool:
    """What Heat finds while it parses a definition and works out its dependencies."""
    return problem.code.structural and problem.code is not codes.UNKNOWN_ATTRIBUTE and problem.cause is None


def _unknown_properties(node: ResourceNode, properties: Value, conformance: Conformance) -> dict[str, Value]:
    """For properties that one call gives. While its result is unknown, so is each parameter of a template."""
    conformance.map({}, {} if properties is None else properties, ("properties",))
    file = node.implementation.file
    if file is None or properties is None:
        return {}
    unknown = properties if isinstance(properties, Unknown) else BROKEN
    return dict.fromkeys(node.stack.tree.bundle.template(file).parameters, unknown)


def _deletion_policy(node: ResourceNode, marked: Value, problems: list[Problem]) -> str:
    value = reveal(marked)
    if value is None or isinstance(value, Unknown):
        return "Delete"
    allowed = list(DELETION_POLICIES)
    if node.stack.template.version >= NEWTON:
        allowed += map(str.lower, DELETION_POLICIES)
    resource_type, at = node.implementation.resource_type, ("deletion_policy",)
    if value not in allowed:
        hint = suggest(value, allowed, "policies")
        problems.append(
            codes.BAD_DEFINITION("There is no deletion policy {value}.", value=marked, at=at, hint=hint)
        )
        return "Delete"
    if value.title() == "Snapshot" and not (
        resource_type.snapshots_on_delete or resource_type is UNCHECKED or resource_type.ignores_properties
    ):
        message = "{type} cannot be snapshotted on deletion."
        problems.append(codes.BAD_DEFINITION(message, type=node.definition.shown_type, at=at))
    return str(value.title())


def _bad_external_id(node: ResourceNode, external_id: Value) -> list[Problem]:
    if external_id == "":
        return [codes.BAD_DEFINITION("An external_id cannot be empty.", at=("external_id",))]
    if external_id is not None and node.definition.depends_on:
        return [codes.BAD_DEFINITION("An external resource cannot depend on another.", at=("external_id",))]
    return []


def _changed_external_id(desired: DesiredResource, existing: ResourceState) -> Problem | None:
    before = existing.physical_id if existing.external else None
    if existing.unbegun or isinstance(desired.external_id, Unknown) or desired.external_id == before:
        return None
    return codes.IMMUTABLE(
        "The external_id of {name} cannot change.", name=existing.name, at=("external_id",)
    )


def restriction(prepared: Prepared) -> Problem | None:
    """The problem with a change to an `external_id`, or with one that `restricted_actions` forbid."""
    node, change = prepared.node, prepared.change
    if moved := _changed_external_id(prepared.desired, change.existing):
        return moved
    if change.action not in node.stack.environment.registry.user.rules(
        node.definition.name, "restricted_actions"
    ):
        return None
    existing = change.existing
    is_taken_back = existing.displaced or existing.action is Action.DELETE
    if change.action is ChangeAction.UPDATE and (existing.nested or is_taken_back) and not change.changed:
        return None
    message = "The environment forbids the action {action} on {name}, and this update needs it."
    return codes.RESTRICTED(message, action=str(change.action), name=node.definition.name)
