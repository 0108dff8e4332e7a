import re

import pytest
from msgspec.structs import replace

from orchweb import examples
from tests.support import Stacks, new_member
from tests.web.support import client_of, stack_at, text_of


def test_an_example_gets_a_new_name_each_time(client):
    names = [stack_at(client.post("/examples/web-shop/")).name for _ in range(3)]
    assert names == ["web-shop", "web-shop-2", "web-shop-3"]
    assert client.post("/examples/nothing/").status_code == 404


def test_a_complete_stack_with_a_broken_output_is_flagged(client, stacks):
    stack = stacks.wait(stack_at(client.post("/examples/monitoring/")))
    assert "CREATE_COMPLETEbroken output" in text_of(client.get("/"))
    assert [diagnostic.file for diagnostic in stacks.report(stack).diagnostics] == ["parts/store.yaml"]


def test_the_environment_example_reaches_every_depth(client, stacks):
    report = stacks.report(stacks.wait(stack_at(client.post("/examples/web-shop/"))))
    assert (report.outputs["database"], report.diagnostics) == ("staging database on m1.tiny", [])


@pytest.fixture(scope="module")
def reports(backend):
    """The scripts of these two examples take seconds on purpose, so they run side by side."""
    stacks = Stacks(new_member())
    mended = replace(examples.EXAMPLES["message-queue"].blueprint(), parameters={"base_port": 9200})
    started = {
        "message-queue": stacks.start(mended),
        "static-site": stack_at(client_of(stacks.member).post("/examples/static-site/")),
    }
    return {name: stacks.report(stacks.wait(stack)) for name, stack in started.items()}


def test_the_script_example_has_real_outputs(reports):
    report = reports["static-site"]
    assert (report.status, report.outputs["bytes"], report.diagnostics) == ("CREATE_COMPLETE", "78", [])


def test_the_cluster_example_is_mended_by_the_parameter_that_its_stderr_names(reports):
    report = reports["message-queue"]
    assert (report.status, report.diagnostics) == ("CREATE_COMPLETE", [])
    assert [broker[-4:] for broker in report.outputs["client_settings"]["brokers"]] == [
        "9200",
        "9201",
        "9202",
    ]


def test_bundled_scripts_name_no_path_outside_their_directory_and_evaluate_nothing():
    assert len(examples.scripts()) == 3
    for script in examples.scripts():
        assert not re.search(r"""\beval\b|\.\.|~|[\s"'>=]/""", script.removeprefix("#!/bin/sh\n"))
