"""Validation calls every type with properties that may be wrong, unknown or secret in any part."""

import json
from functools import cache

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from orchweb.engine.plan.planner import preview
from orchweb.engine.plan.validate import validate
from orchweb.hot.constraints import AllowedValues
from orchweb.hot.values import masked
from orchweb.resources.catalogue import built_in, stand_ins
from tests.support import blueprint, hot, resource

PIN = "p1n"
"""Too short to be masked by its value, so only its mark can keep it out of a report."""
SECRETS = {"text": PIN, "number": 2, "list": [PIN], "map": {"type": "OS::Heat::None", "key": PIN}}
PARAMETERS = {
    "unknown": {"type": "string"},
    **{
        name: {"type": {"text": "string", "number": "number"}.get(name, "json"), "hidden": True}
        for name in SECRETS
    },
}
NEIGHBOURS = {"config": resource("SoftwareConfig"), "handle": resource("WaitConditionHandle")}
TEXTS = ["", "OS::Heat::None", "OS::Heat::Value", "%index%", "a/b", "é\n", hot({"inner": resource("None")})]
MARKED = st.sampled_from(
    [
        *({"get_param": name} for name in (*PARAMETERS, "undeclared")),
        *({"get_resource": name} for name in NEIGHBOURS),
        {"if": [{"equals": [{"get_param": "unknown"}, 1]}, 1]},
    ]
)
SCALARS = st.sampled_from([None, True, -1, 0, 1, 3, 0.5, 1e308, 10**400, *TEXTS])
KEYS = st.sampled_from(["type", "properties", "metadata", "update_policy", "deletion_policy", "a", "a/b", ""])
ANYTHING = st.recursive(
    SCALARS | MARKED,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=4,
)


def fitting(expected):
    """Mostly what the schema asks for, since a value that it refuses never reaches the type."""
    choices = next(
        (constraint.allowed for constraint in expected.constraints if isinstance(constraint, AllowedValues)),
        None,
    )
    if expected.keys is not None:
        usual = entries(expected.keys)
    elif expected.type == "list":
        item = (
            fitting(expected.items) if expected.items else st.sampled_from(choices) if choices else ANYTHING
        )
        usual = st.lists(item, max_size=2)
    elif expected.type == "map":
        usual = st.dictionaries(KEYS, st.just("OS::Heat::Value") | ANYTHING, max_size=3)
    else:
        usual = st.sampled_from(
            choices or {"string": TEXTS, "boolean": [True, False]}.get(expected.type, [1, 2, 3])
        )
    return st.sampled_from([usual, usual, usual, MARKED, ANYTHING]).flatmap(lambda chosen: chosen)


def entries(schema):
    return st.fixed_dictionaries(
        {name: fitting(field) for name, field in schema.items() if field.required},
        optional={name: fitting(field) for name, field in schema.items() if not field.required},
    )


@cache
def definitions(kind):
    """Its properties and its update policy."""
    return st.tuples(entries(kind.properties or {}) | MARKED, entries(kind.update_policy))


def check(kind, properties, policy, existing=None):
    paths = [
        [name, *more] for name in (*kind.attributes, "resource.0", "other") for more in ([], ["value", 0])
    ]
    template = {
        "heat_template_version": "wallaby",
        "parameters": PARAMETERS,
        "resources": NEIGHBOURS
        | {"it": {"type": kind.name, "properties": properties, "update_policy": policy}},
        "outputs": {str(n): {"value": {"get_attr": ["it", *path]}} for n, path in enumerate([[], *paths])},
    }
    validation = validate(blueprint(json.dumps(template), parameters=SECRETS), existing=existing)
    # Whatever names a member's type is shown as that type, like the name of any other.
    assume(all(node.definition.type != PIN for node in validation.prepared))
    outputs = [masked(output.value) for output in validation.root.outputs.values()]
    assert PIN not in f"{validation.report.to_json()} {outputs}"
    assert PIN not in str([change.to_json() for change in preview(validation).changes])
    return validation


def as_if_built(stack):
    for state in stack.walk():
        state.action, state.physical_id, state.planned = (
            type(state.action).CREATE,
            str(state.id),
            False,
        )
    return stack


SOME_STAND_INS = ("AWS::EC2::Volume", "OS::Mistral::Workflow", "OS::Neutron::Segment")
TYPES = built_in() | {name: stand_ins()[name] for name in SOME_STAND_INS}


@pytest.mark.slow
@pytest.mark.parametrize("kind", TYPES.values(), ids=TYPES)
@settings(
    max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.data())
def test_no_properties_crash_a_create_or_an_update_or_give_a_secret_away(kind, data):
    first = check(kind, *data.draw(definitions(kind)))
    if first.is_valid and "Unknown" not in repr([resource.properties for resource in first.root.walk()]):
        check(kind, *data.draw(definitions(kind)), as_if_built(first.root))
