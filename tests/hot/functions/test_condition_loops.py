"""A loop of conditions is one error, which names every condition in it."""

import pytest

from orchweb.engine.plan.validate import validate
from tests.support import blueprint, hot, resource

LOOP = {"open": {"and": ["staffed", True]}, "staffed": {"not": "lit"}, "lit": {"not": "open"}}
CIRCLE = "open needs staffed, staffed needs lit, lit needs open."


def users_of(conditions, *entries, **sections):
    resources = {f"uses_{name}": resource("None") | {"condition": name} for name in entries}
    outputs = {name: {"if": [name, 1, 2]} for name in entries}
    return hot(resources, outputs, conditions=conditions, **sections)


def found_in(main, files=None):
    return validate(blueprint(main, files)).diagnostics


@pytest.mark.parametrize("entries", [["open"], ["staffed"], ["lit", "open", "staffed"], ["shut", "lit"]])
def test_the_error_is_the_same_wherever_the_loop_is_entered(entries):
    (error,) = found_in(users_of(LOOP | {"shut": {"not": "staffed"}}, *entries))

    assert error.is_error
    assert error.message == f"Conditions depend on each other in a circle: {CIRCLE}"
    assert error.path == "conditions.open.and[0]"


def test_stacks_that_enter_one_files_loop_at_different_places_share_the_error():
    entry = {"type": "string"}
    inner = hot(
        {"sign": resource("None") | {"condition": {"not": {"get_param": "entry"}}}},
        conditions=LOOP,
        parameters={"entry": entry},
    )
    members = resource("ResourceGroup", count=2, resource_def=resource("in.yaml", entry="staffed"))
    main = hot({"a": resource("in.yaml", entry="lit"), "b": resource("in.yaml", entry="open"), "c": members})

    (error,) = found_in(main, {"in.yaml": inner})

    assert error.message.endswith(CIRCLE)


@pytest.mark.parametrize("entry", "abc")
def test_loops_that_share_a_condition_are_one_error(entry):
    knot = {"a": {"and": ["b", "c"]}, "b": {"not": "a"}, "c": {"or": [{"not": "a"}, "d"]}, "d": False}

    (error,) = found_in(users_of(knot, entry))

    assert error.message.endswith(": a needs b, a needs c, b needs a, c needs a.")


def test_separate_loops_are_separate_errors():
    assert len(found_in(users_of(LOOP | {"a": {"not": "b"}, "b": {"not": "a"}}, "lit", "b"))) == 2


def test_a_long_loop_is_not_shortened():
    loop = {f"c{n}": {"not": f"c{(n + 1) % 20}"} for n in range(20)}

    (error,) = found_in(users_of(loop, "c7"))

    assert error.message.count(" needs ") == 20


def test_a_step_that_a_parameter_supplies_is_named():
    loop = {"a": {"not": {"get_param": "next"}}, "b": {"not": "a"}}

    (error,) = found_in(users_of(loop, "b", parameters={"next": {"type": "string", "default": "b"}}))

    assert error.message.endswith(": a needs b, b needs a.")


def test_a_loop_that_nothing_uses_is_one_warning():
    (warning,) = found_in(users_of(LOOP))

    assert not warning.is_error
