"""Puts Heat's attributes and outputs into the state, and works out which of them are secrets."""

import re
from collections.abc import Collection

from orchweb.engine.provenance.steps import UNTOLD
from orchweb.engine.state import OutputState, Status
from orchweb.engine.tree import StackNode
from orchweb.heat.inspection.reading import Json, Reading, entries, items, text
from orchweb.heat.inspection.state import MASKED, HeatResource, is_masked, marked_like
from orchweb.hot.secrets import Secrets
from orchweb.hot.template.reader import MAX_NAME_LENGTH
from orchweb.hot.values import Unknown, Value, Why, conceal, is_known, measure, transform
from orchweb.resources.aodh.base import SIGNED_URL
from orchweb.resources.base import NestingType
from orchweb.resources.heat.random_string import RandomString
from orchweb.resources.swift.container import KEY_HEADER

_SECRET_ATTRIBUTE = re.compile(
    "password|adminPass|private_key|secret|token|curl_cli|^signal|alarm_url|os_collect_config|console_urls|"
    f"decrypted_payload|{KEY_HEADER.pattern}"
)
_QUOTED_VALUE = re.compile(r""""(.+)" (?:is not|does not)|[Vv]alue '(.+?)'(?: is not|:)""", re.DOTALL)


def take_attributes(state: HeatResource, given: Value, deployment: Json | None, secrets: Secrets) -> None:
    """`given` is what its definition has for properties.

    Heat gives null for an attribute that it fails to resolve, so a null tells nothing.
    """
    assert state.record
    from_secret = given is MASKED or is_masked(state.properties)
    if from_secret and state.status is Status.FAILED:  # Heat quotes a value that it refuses.
        secrets.add([quoted for match in _QUOTED_VALUE.findall(state.reason) for quoted in match])
    if state.untried:
        state.attributes = {}
    if state.untried or isinstance(state.resource_type, NestingType):
        return
    ours, shown = state.attributes, entries(state.record.body.get("attributes"))
    declared = state.resource_type.attributes
    untold = {name: MASKED if _is_secret(state, name) else state.unresolved for name in declared}
    state.attributes = {
        name: value.identified(str(state.id), name) if isinstance(value, Unknown) else value
        for name, value in (untold | {"show": state.unresolved}).items()
    } | ours
    for name, value in shown.items():
        if value is None or deployment:
            continue
        value = conceal(value) if _is_secret(state, name) else transform(value, _marked_if_signed)
        if state.resource_type.calls_cloud:  # The cloud shows what it was given, such as metadata.
            value = marked_like(state.properties.get(name), value, secrets)
        passes_on = from_secret and not state.resource_type.calls_cloud and name in declared
        state.attributes[name] = marked_like(ours.get(name, MASKED if passes_on else None), value, secrets)
    if deployment:
        written = MASKED if given is MASKED else state.properties.get("input_values")
        inputs = marked_like(written, deployment.get("input_values"), secrets)
        state.properties = state.properties | ({"input_values": inputs} if inputs else {})
        state.attributes |= entries(deployment.get("output_values"))
        if deployment.get("status") == Status.IN_PROGRESS:
            state.waiting_for = f"a signal from the server {text(deployment.get('server_id'))}"
    secrets.add_derived(state.attributes)


def _marked_if_signed(value: Value) -> Value:
    return conceal(value) if isinstance(value, str) and SIGNED_URL.search(value) else value


def _is_secret(state: HeatResource, attribute: str) -> bool:
    return isinstance(state.resource_type, RandomString) or bool(_SECRET_ATTRIBUTE.search(attribute))


def take_nested_outputs(stack: StackNode, shown: Json) -> None:
    """A child's outputs are the attributes of the resource that holds the stack."""
    for name, output in stack.state.outputs.items():
        if shown.get(name) is not None:
            _take_output(stack, name, output, shown[name])


def take_root_outputs(stack: StackNode, reading: Reading) -> None:
    if reading.is_emptied or reading.is_deleting:
        stack.state.outputs.clear()
    for shown in map(entries, items(reading.stack.get("outputs"))):
        name, value = text(shown.get("output_key"))[:MAX_NAME_LENGTH], shown.get("output_value")
        output = stack.state.outputs.setdefault(name, OutputState(UNTOLD))
        if value is not None:
            _take_output(stack, name, output, value)
        else:
            why = measure(output.value).unknown
            output.value, output.note = None, why.origin if why and why.reason is Why.NEVER_BUILT else ""


def _take_output(stack: StackNode, name: str, output: OutputState, value: Value) -> None:
    """An unknown keeps only the first of its origins, so the output's text is searched for hidden ones."""
    hidden = [key for key, given in stack.parameters.items() if is_masked(given) or measure(given).secret]
    written = entries(entries(stack.template.source.document.data).get("outputs")).get(name)
    is_opaque = not isinstance(output.value, dict | list) and not is_known(output.value)
    ours = MASKED if is_opaque and _reads(written, hidden) else output.value
    output.value, output.errors, output.is_cause = marked_like(ours, value, stack.tree.secrets), [], False


def _reads(written: Value, parameters: Collection[str]) -> bool:
    if isinstance(written, list):
        return any(_reads(item, parameters) for item in written)
    asked = entries(written).get("get_param")
    if (asked[0] if isinstance(asked, list) and asked else asked) in parameters:
        return True
    return any(_reads(item, parameters) for item in entries(written).values())
