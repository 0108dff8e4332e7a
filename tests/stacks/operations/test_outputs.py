"""Outputs of failed stacks, and outputs that are broken."""

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.stacks import operations
from orchweb.stacks.models import Stack
from tests.cloud import kinds
from tests.support import CASES, blueprint_in, hot, resource

BOTTOM = hot(
    {"source": resource("TestResource", value="no-colon")},
    {"port": {"str_split": [":", {"get_attr": ["source", "output"]}, 1]}, "fine": "fine"},
)
MIDDLE = hot(
    {"below": resource("bottom.yaml")}, {name: {"get_attr": ["below", name]} for name in ("port", "fine")}
)
FILES = {"middle.yaml": MIDDLE, "bottom.yaml": BOTTOM}


def test_a_failed_stack_shows_its_outputs(stacks):
    stack = stacks.create(blueprint_in(CASES / "core/failed-script-outputs"))
    assert stack.state == "CREATE_FAILED"
    assert stacks.outputs(stack)["stderr"] == "ledgerd: no such unit\n"


def test_an_output_of_a_resource_never_built_is_null_says_why_and_asks_no_cloud(stacks, monkeypatch):
    asked, get = [], LocalCloud.get
    monkeypatch.setattr(
        LocalCloud, "get", lambda cloud, kind, name: asked.append(kind) or get(cloud, kind, name)
    )
    inner = hot(
        {
            "bad": resource("TestResource", fail=True),
            "box": resource("OS::Nova::Server", depends_on="bad", image="debian", flavor="m1.tiny"),
        },
        {"address": {"get_attr": ["box", "first_address"]}, "id": {"get_resource": "box"}},
    )
    outputs = {
        "url": {"list_join": ["", ["http://", {"get_attr": ["inner", "address"]}]]},
        "both": {"name": "web", "id": {"get_attr": ["inner", "id"]}},
    }
    report = stacks.report(
        stacks.create(hot({"inner": resource("inner.yaml")}, outputs), {"inner.yaml": inner})
    )

    assert report.outputs == {"url": None, "both": {"name": "web", "id": None}}
    assert report.null_outputs == dict.fromkeys(outputs, "The resource inner.box was never started.")
    assert [one.resource for one in report.diagnostics] == ["inner.bad"]
    assert kinds.SERVER not in asked


def test_a_complete_stack_with_a_broken_output_is_flagged_at_the_innermost_template(stacks):
    outputs = {name: {"get_attr": ["top", name]} for name in ("port", "fine")}
    stack = stacks.create(hot({"top": resource("middle.yaml")}, outputs), FILES)
    report = stacks.report(stack)

    assert (report.status, report.outputs) == ("CREATE_COMPLETE", {"port": None, "fine": "fine"})
    [warning] = report.diagnostics
    assert (warning.severity, warning.file, warning.output) == ("warning", "bottom.yaml", "port")
    assert [frame.resource for frame in warning.trace] == ["top", "below"]
    assert all(word in report.null_outputs["port"] for word in ("bottom.yaml", "port", "str_split"))
    assert Stack.objects.with_broken_outputs().get(pk=stack.pk).has_broken_output
    assert [output.stack.address for output in stack.all_outputs.filter(is_cause=True)] == ["top.below"]


def test_a_resource_that_reads_a_broken_output_fails_but_is_not_the_cause(stacks):
    resources = {
        "top": resource("middle.yaml"),
        "reader": resource("Value", value={"get_attr": ["top", "port"]}),
    }
    stack = stacks.create(hot(resources), FILES)

    reader = stacks.resource(stack, "reader")
    assert (reader.state, reader.role) == ("CREATE_FAILED", "through")
    assert stacks.states(stack)["top"] == "CREATE_COMPLETE"
    [cause] = stacks.report(stack).diagnostics
    assert (cause.severity, cause.file, cause.output, cause.resource) == (
        "error",
        "bottom.yaml",
        "port",
        "top.below",
    )
    for reason in (reader.reason, stack.reason):
        assert all(word in reason for word in ("bottom.yaml", "port", "str_split"))


def test_in_strict_mode_the_stack_that_owns_a_broken_output_fails(stacks):
    stack = stacks.create(hot({"top": resource("middle.yaml")}), FILES, strict=True)
    assert {one.address: one.state for one in stack.family.all()} == dict.fromkeys(
        ("", "top", "top.below"), "CREATE_FAILED"
    )
    assert stacks.states(stack)["top.below.source"] == "CREATE_COMPLETE"
    assert [(one.severity, one.file) for one in stacks.report(stack).diagnostics] == [
        ("error", "bottom.yaml")
    ]


def test_reading_an_output_that_a_child_lacks_is_refused_before_anything_is_built(stacks):
    resources = {
        "top": resource("middle.yaml"),
        "reader": resource("Value", value={"get_attr": ["top", "prot"]}),
    }
    with pytest.raises(operations.InvalidError) as refusal:
        stacks.start(hot(resources), FILES)
    [error] = refusal.value.diagnostics
    assert (error.code, error.hint) == ("unknown-output", "Did you mean port?")


def test_mending_a_broken_output_clears_its_warning(stacks):
    template = hot({"top": resource("middle.yaml")}, {"port": {"get_attr": ["top", "port"]}})
    stack = stacks.create(template, FILES)
    report = stacks.report(
        stacks.update(stack, template, FILES | {"bottom.yaml": BOTTOM.replace("no-colon", "host:80")})
    )
    assert (report.outputs, report.diagnostics) == ({"port": "80"}, [])


def test_an_output_broken_in_every_member_is_one_error_whichever_member_is_read(stacks):
    resources = {
        "all": resource("ResourceGroup", count=3, resource_def=resource("bottom.yaml")),
        "reader": resource("Value", value={"get_attr": ["all", "resource.1.port"]}),
    }
    [cause] = stacks.report(stacks.create(hot(resources), FILES)).diagnostics
    assert (cause.severity, cause.resource, cause.members) == ("error", "all.1", ("0", "1", "2"))
