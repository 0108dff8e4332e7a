import pytest

from orchweb.hot.values import Secret
from orchweb.stacks import reports
from orchweb.stacks.fields import EncryptedField
from tests.support import hot, resource, stored_bytes

PASSWORD = "made-up-otter-sonata"


@pytest.fixture
def leaky(stacks):
    """A stack whose script prints a hidden parameter and a generated string, and then fails."""
    script = '#!/bin/sh\necho "signing in with $password and $key" >&2\nexit 1\n'
    inputs = {"password": {"get_param": "password"}, "key": {"get_attr": ["key", "value"]}}
    resources = {
        "key": resource("RandomString"),
        "box": resource(
            "OS::Nova::Server",
            image="debian",
            flavor="m1.tiny",
            user_data_format="SOFTWARE_CONFIG",
            metadata=inputs,
        ),
        "script": resource("SoftwareConfig", group="script", config=script),
        "job": resource(
            "SoftwareDeployment",
            server={"get_resource": "box"},
            config={"get_resource": "script"},
            input_values=inputs,
        ),
    }
    outputs = {"stderr": {"get_attr": ["job", "deploy_stderr"]}, "key": inputs["key"], "plain": "visible"}
    parameters = {name: {"type": "string", "hidden": True} for name in ("password", "pin")}
    return stacks.create(
        hot(resources, outputs, parameters=parameters),
        env={"parameters": {"password": PASSWORD, "pin": 1234}},
    )


def test_secrets_are_masked_in_diagnostics_and_whole_in_a_members_outputs(stacks, leaky):
    report = stacks.report(leaky)
    assert report.outputs["stderr"] == f"signing in with {PASSWORD} and {report.outputs['key']}\n"
    assert report.diagnostics[0].deploy_stderr == "signing in with ****** and ******\n"
    assert reports.report(leaky, revealed=False).outputs == {
        "stderr": "******",
        "key": "******",
        "plain": "visible",
    }


def test_source_is_masked_by_place_however_short_the_secret(leaky):
    source = reports.source(leaky.revision, "env.yaml", reports.secrets_of(leaky))
    assert source.lines == ["parameters:", "  password: ******", "  pin: ******"]


def test_no_secret_is_on_disk_in_the_clear(stacks, leaky):
    secrets = [PASSWORD.encode(), stacks.outputs(leaky)["key"].encode()]
    stored = stored_bytes()
    assert leaky.name.encode() in stored
    assert not any(secret in stored for secret in secrets)


@pytest.mark.parametrize(
    "value",
    [None, {}, [], "", 0, False, Secret("x"), {"a": [1, Secret({"b": None})], "c": "\0é"}, [[], []], "null"],
)
def test_a_stored_value_comes_back_with_its_marks(value):
    field = EncryptedField()
    restored = field.from_db_value(field.get_prep_value(value), None, None)
    assert (restored, type(restored)) == (value, type(value))


def test_each_revision_has_its_own_lines_masked_and_no_others(stacks):
    first = hot(parameters={"pin": {"type": "string", "hidden": True, "default": "q7"}})
    stack = stacks.create(first)
    before = stack.revision
    after = stacks.update(stack, f"# Two lines of comment move every line that\n# follows.\n{first}").revision
    for revision in (before, after):
        lines = reports.source(revision, "main.yaml", reports.secrets_of(stack, revision.pk)).lines
        assert [line.strip() for line in lines if "*" in line] == ["default: ******"]
