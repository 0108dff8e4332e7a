from email import message_from_string

import pytest

from orchweb.stacks import reports
from orchweb.stacks.models import SoftwareConfig
from tests.resources.support import attr, diagnostics, ref
from tests.support import hot, resource

PIN = {"parameters": {"pin": {"type": "string", "hidden": True, "default": "12"}}}


def parts_of(text):
    return [
        (part.get_content_type(), part.get_filename(), part.get_payload(decode=True).decode())
        for part in message_from_string(text).get_payload()
    ]


def test_a_message_joins_texts_configs_and_the_parts_of_other_messages(stacks):
    inner = [{"config": "echo é", "subtype": "x-shellscript"}]
    outer = [
        {"config": ref("cloud"), "filename": "cloud-config.txt"},
        {"config": ref("inner"), "type": "multipart"},
        {"config": "words"},
    ]
    resources = {
        "cloud": resource("CloudConfig", cloud_config={"hostname": "a"}),
        "inner": resource("MultipartMime", parts=inner),
        "outer": resource("MultipartMime", parts=outer),
    }
    stack = stacks.create(hot(resources, {"text": attr("outer", "config")}))
    text = stacks.outputs(stack)["text"]
    assert parts_of(text) == [
        ("text/cloud-config", "cloud-config.txt", "#cloud-config\nhostname: a\n"),
        ("text/x-shellscript", None, "echo é"),
        ("text/plain", None, "words"),
    ]
    assert SoftwareConfig.objects.get(pk=stacks.ids(stack)["outer"]).config == text


def test_a_secret_marks_every_config_that_is_made_from_it(stacks):
    resources = {
        "cloud": resource("CloudConfig", cloud_config={"password": {"get_param": "pin"}}),
        "message": resource("MultipartMime", parts=[{"config": ref("cloud")}]),
    }
    stack = stacks.create(hot(resources, {name: attr(name, "config") for name in resources}, **PIN))
    assert "password: '12'" in stacks.outputs(stack)["message"]
    assert set(reports.report(stack, revealed=False).outputs.values()) == {"******"}


def test_a_part_that_is_data_is_refused_at_that_part(stacks):
    resources = {
        "data": resource("StructuredConfig", config={"a": 1}),
        "message": resource("MultipartMime", parts=[{"config": "fine"}, {"config": ref("data")}]),
    }
    [error] = stacks.report(stacks.create(hot(resources))).diagnostics
    assert error.path == "resources.message.properties.parts[1].config"


@pytest.mark.parametrize("key", ["filename", "subtype"])
def test_a_part_cannot_add_headers(key):
    [error] = diagnostics(hot({"m": resource("MultipartMime", parts=[{"config": "", key: "a\nX-Evil: 1"}])}))
    assert error.path == f"resources.m.properties.parts[0].{key}"


def test_two_configs_of_a_component_cannot_share_an_action():
    configs = [{"tool": "script"}, {"tool": "script", "actions": ["DELETE", "UPDATE"]}]
    [error] = diagnostics(hot({"part": resource("SoftwareComponent", configs=configs)}))
    assert (error.path, error.arguments["value"]) == (
        "resources.part.properties.configs[1].actions",
        "UPDATE",
    )


def test_a_changed_config_is_replaced_and_no_record_outlives_its_resource(stacks):
    stored = SoftwareConfig.objects.filter(project=stacks.member.project)
    stack = stacks.create(hot({"config": resource("CloudConfig", cloud_config={"a": 1})}))
    stacks.update(stack, hot({"config": resource("CloudConfig", cloud_config={"a": 2})}))
    assert [config.config for config in stored.all()] == ["#cloud-config\na: 2\n"]
    stacks.do("delete", stack)
    assert not stored.exists()
