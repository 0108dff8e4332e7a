"""Checks the imports of a plan against the templates and the cloud, and finds what each would change."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from orchweb.accounts.models import Membership
from orchweb.cloud.protocol import CloudError, CloudObject
from orchweb.engine import drift
from orchweb.engine.diagnose import diagnose, unlocated, without_secrets
from orchweb.engine.plan.validate import Validation
from orchweb.engine.refactoring import imports
from orchweb.engine.refactoring.targets import Targets
from orchweb.engine.state import ResourceState
from orchweb.engine.tree import ResourceNode
from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Unknown, is_known, reveal
from orchweb.resources.cloud_types.identity import WrongObjectError, identified
from orchweb.resources.resource import Context
from orchweb.stacks.clouds import cloud_of
from orchweb.stacks.drift.reading import MAX_CALLS, compare
from orchweb.stacks.models import LOCAL, Stack
from orchweb.stacks.models.catalogue import local_catalogue
from orchweb.stacks.operations.clouds import lock_clouds
from orchweb.stacks.operations.errors import InvalidError, UnsupportedError
from orchweb.stacks.operations.guard import require_writer
from orchweb.stacks.operations.protection import MAX_NAMED
from orchweb.stacks.operations.refactoring.owners import Owners


def by_path(asked: Mapping[str, str], spellings: Mapping[str, Address]) -> dict[str, str]:
    return {Address.read(text, spellings).path: object_id for text, object_id in asked.items()}


def check(actor: Membership, stack: Stack, validation: Validation) -> None:
    """Add to a validation what refuses its imports, or else how each object differs."""
    if not (validation.node and validation.node.tree.course.imports):
        return
    require_writer(actor)  # The differences would show a reader objects that no stack has.
    _add(validation, islice(_misaimed(validation, validation.node.tree.course.imports), MAX_NAMED))
    if nodes := [node for node in validation.prepared if node.state.is_importing]:
        for find_fault in (_by_templates, *(() if stack.rehearse else (_by_cloud,))):
            if validation.is_valid:
                problems = find_fault(actor, stack, validation, nodes)
                _add(validation, (diagnose(problem, state.stack, state) for state, problem in problems))


def claim(actor: Membership, stack: Stack, validation: Validation) -> dict[str, str]:
    """In the transaction that begins an operation: its imports, which no other stack can then make.

    Those of failed operations before it are among them, for a retry to make again after a rollback.
    """
    assert validation.node
    since = imports.since(validation.root, validation.node.tree.course.baseline)
    wanted = [state for state in since if not state.is_retired]
    if (new := [state for state in wanted if state.is_importing]) and not stack.rehearse:
        lock_clouds(actor)
        for state, problem in Owners(actor, stack).of({state: {} for state in new}):
            refusal = without_secrets(diagnose(problem, state.stack, state), validation.secrets)
            raise InvalidError(refusal.message, [refusal])
    return {state.address.path: state.physical_id for state in wanted}


def _add(validation: Validation, found: Iterator[Diagnostic]) -> None:
    validation.occurrences += [without_secrets(diagnostic, validation.secrets) for diagnostic in found]


def _misaimed(validation: Validation, asked: Mapping[str, str]) -> Iterator[Diagnostic]:
    targets = Targets(validation)
    for path, object_id in asked.items():
        address, hint = Address(tuple(path.split("/"))), None
        if (node := targets.nodes.get(address)) is None:
            why, hint = targets.absence(address)
        elif node not in validation.prepared or node.state.is_importing:
            continue
        elif not node.state.resource_type.calls_cloud:
            why = f"{node.definition.shown_type} is no type of cloud object"
            hint = "Import the resources inside it." if node.child else None
        elif node.state.external:
            why = "it has an external_id"
        elif validation.prepared[node].change.existing.physical_id == object_id:
            continue
        else:
            why, hint = "the stack already has an object there", "Move that away, or delete it first."
        message = "Nothing can be imported as {name}, since {why}."
        problem = codes.BAD_IMPORT(message, name=str(address)[:300], why=why, hint=hint)
        yield diagnose(problem, node.stack.state, node.state) if node else unlocated(problem, path="imports")


def _by_templates(
    actor: Membership, stack: Stack, validation: Validation, nodes: list[ResourceNode]
) -> Iterator[tuple[ResourceState, Problem]]:
    seen: dict[tuple[str, str], ResourceState] = {}
    for state in (node.state for node in nodes):
        resource_type = state.resource_type
        if (first := seen.setdefault((resource_type.name, state.physical_id), state)) is not state:
            yield state, imports.refusal(state, f"it is also imported as {first.address}")
        yield from ((state, warning) for warning in _not_had(state))
        for name, value in state.properties.items():
            other = value.referent if isinstance(value, Unknown) else None
            is_new = isinstance(other, ResourceState) and other.resource_type.calls_cloud
            if is_new and resource_type.forces_replacement(name, state.properties, state):
                why = f"only a replacement could give it a {name} that is yet to be made"
                yield state, imports.refusal(state, why, "Import that too.").inside("properties", name)
            elif resource_type.is_link and not is_known(value):
                why = f"its {name} is known only after apply"
                yield state, imports.refusal(state, why).inside("properties", name)


def _not_had(state: ResourceState) -> Iterator[Problem]:
    """What only making the object would have brought about."""
    if state.resource_type.guest_transport(state) == "software_config_transport":
        yield codes.NOT_KEPT(
            "The server was not booted by this stack, so no deployment will reach its agent.",
            hint="Give the agent the server's attribute os_collect_config.",
            at=("properties", "user_data_format"),
        )
    if reveal(state.properties.get("save_private_key")) is True and not state["public_key"]:
        message = "The cloud does not have the private key, which will be empty."
        yield codes.NOT_KEPT(message, at=("properties", "save_private_key"))


def _by_cloud(
    actor: Membership, stack: Stack, validation: Validation, nodes: list[ResourceNode]
) -> Iterator[tuple[ResourceState, Problem]]:
    """Who owns an object is told only once the user's own credentials have shown it."""
    states, context = [node.state for node in nodes], Context.for_reading(cloud_of(stack))
    given = local_catalogue().objects if stack.cloud == LOCAL else {}

    def identify(state: ResourceState) -> CloudObject | Problem:
        try:
            return identified(state.draft(), context, given)
        except WrongObjectError as error:
            return imports.refusal(state, error.why, error.hint)
        except ProblemError as error:
            return error.problems[0]
        except CloudError as error:
            words = f"The cloud {stack.cloud} could not be asked. {error.in_full}"
            raise UnsupportedError(validation.secrets.mask_reason(words)) from None

    with ThreadPoolExecutor(MAX_CALLS) as pool:
        answers = dict(zip(states, pool.map(identify, states), strict=True))
    objects = {state: answer for state, answer in answers.items() if not isinstance(answer, Problem)}
    yield from ((state, answer) for state, answer in answers.items() if isinstance(answer, Problem))
    yield from (taken := dict(Owners(actor, stack).of(objects))).items()
    comparison = compare(stack, (state for state in objects if state not in taken))
    yield from comparison.failures.items()
    coming = {state.physical_id for state in states}
    for node in (node for node in nodes if node.state in comparison.drifts):
        drifts = (found for found in comparison.drifts[node.state] if coming.isdisjoint(found.makers))
        findings = validation.import_changes[node] = drift.findings(
            node.state, imports.to_repair(drifts), node.definition.source, validation.secrets, ()
        )
        yield from ((node.state, problem) for problem in imports.obstacles(node.state, findings))
