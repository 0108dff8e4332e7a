"""On the local cloud. `tests/system/openstack/services` has the real Barbican."""

from uuid import uuid4

import pytest

from orchweb.accounts.models import Role
from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations, reports
from tests.api.support import Api
from tests.resources.support import attr, diagnostics
from tests.support import blueprint, hot, resource, stored_bytes
from tests.system.trust.secrets.test_secret_uses import answers_holding, columns_holding

PLAIN = {"word": {"type": "string"}}


def secret(**properties):
    return resource("OS::Barbican::Secret", **properties)


def written(how, word):
    """The arguments of a blueprint that gives a payload with no hidden parameter."""
    outputs = {"read": attr("it", "decrypted_payload")}
    inner = hot({"it": secret(payload={"get_param": "word"})}, outputs, parameters=PLAIN)
    nested = hot({"it": resource("inner.yaml", word=word)}, {"read": attr("it", "read")})
    return {
        "literal": {"main": hot({"it": secret(payload=word)}, outputs)},
        "parameter": {"main": inner, "parameters": {"word": word}},
        "environment": {"main": inner, "env": {"parameters": {"word": word}}},
        "nested": {"main": nested, "files": {"inner.yaml": inner}},
        "file": {"main": hot({"it": secret(payload={"get_file": "key"})}, outputs), "files": {"key": word}},
    }[how]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["literal", "parameter", "environment", "nested", "file"])
def test_a_payload_is_a_secret_however_it_is_given(stacks, join, how):
    stack = stacks.create(blueprint(**written(how, word := f"hush-{uuid4().hex[:12]}")))
    assert stacks.outputs(stack) == {"read": word}
    assert word not in repr(reports.report(stack, revealed=False))
    reader = Api(join(stacks.member.project, Role.READER))
    assert (columns_holding(word), answers_holding(word, reader)) == ([], [])
    assert word.encode() not in stored_bytes()


def test_a_diagnostic_beside_a_payload_does_not_show_it():
    [found] = diagnostics(hot({"it": secret(payload="p1n", payload_content_encoding="base64")}))
    assert found.path.endswith("payload_content_encoding")
    assert "p1n" not in repr(found)


def test_a_plan_says_that_a_secret_would_be_lost(stacks):
    stack = stacks.create(hot({"it": secret(payload="the old one")}))
    changed = blueprint(hot({"it": secret(payload="the new one")}))
    plan = preview(operations.plan_update(stacks.member, stack, changed))
    [change] = [change.to_json() for change in plan.changes]
    assert (change["change"], change["holds_data"], change["needs_consent"]) == ("replace", True, True)
    assert " one" not in repr(change)


def test_the_local_cloud_takes_any_secret_that_a_parameter_names(stacks):
    declared = {
        "type": "string",
        "default": "https://keys.example/1",
        "constraints": [{"custom_constraint": "barbican.secret"}],
    }
    assert stacks.create(hot(parameters={"key": declared})).state == "CREATE_COMPLETE"
