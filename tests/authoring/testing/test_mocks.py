import json

import pytest

from tests.authoring.testing.support import MAIN, places, results, verdicts


def test_a_mock_reaches_what_exists_already_and_holds_for_later_runs(repository):
    runs = [
        "expect: {outputs: {port: null, address: 192.0.2.1}}",
        "{mock: {install: {port: 5432}, disks.*: {size: 7}, disks.0: {size: 8}}}",
        "{parameters: {count: 3}, expect: {outputs: {port: 5432, sizes: [8, 7, 7], address: 192.0.2.1}}}",
        "{mock: {install: {port: 1}}, fail: [box], rollback: true, expect: {diagnostics: [staged-failure]}}",
        "expect: {outputs: {port: 5432}}",
    ]

    assert verdicts(repository, *runs, mock={"box": {"first_address": "192.0.2.1"}}) == ["passed"] * 5


def test_a_mocked_value_is_traced_to_its_mock(repository):
    (result,) = results(repository, "{mock: {disks.*: {size: 7}}, expect: {outputs: {sizes.0: 1}}}")

    assert places(result["diagnostics"][0])[-1] == "a.test.yaml:2"


def test_a_mocked_status_fails_the_script_in_that_run_alone(repository):
    failed, retried = results(
        repository, "mock: {install: {deploy_status_code: 3, deploy_stderr: no room}}", "{}"
    )
    foreseen = "{mock: {install: {deploy_status_code: 3}}, expect: {status: CREATE_FAILED}}"

    assert (failed["diagnostics"][1]["deploy_stderr"], retried["verdict"]) == ("no room", "skipped")
    assert verdicts(repository, foreseen, "{}") == ["passed", "passed"]


@pytest.mark.parametrize(
    ("mocked", "by_id"),
    [
        ("ready", {"1": "ready", "2": "ready"}),
        ({"web": {"port": 80}}, {"web": {"port": 80}, "1": None}),
        ('{"a": 1, "b": 2, "c": 3}', {"a": 1, "b": 2, "c": 3}),
    ],
)
def test_a_wait_condition_gets_the_mocked_data(repository, mocked, by_id):
    run = {"mock": {"wait": {"data": mocked}}, "expect": {"outputs": {"data": json.dumps(by_id)}}}

    assert verdicts(repository, json.dumps(run)) == ["passed"]


def test_a_mocked_signal_of_failure_fails_the_wait(repository):
    expect = "{diagnostics: [{code: wait-failed, message: no route}]}"

    assert verdicts(
        repository, f"{{mock: {{wait: {{status: FAILURE, reason: no route}}}}, expect: {expect}}}"
    ) == ["passed"]


def test_no_value_is_made_up_in_the_place_of_a_mock_that_does_not_fit(repository):
    reader = "  big: {type: OS::Cinder::Volume, properties: {size: {get_attr: [install, port]}}}\noutputs:\n"
    files = {"main.yaml": MAIN.replace("outputs:\n", reader)}
    unfit = "{mock: {install: {port: many}}, expect: {diagnostics: [wrong-type]}}"

    assert verdicts(repository, unfit, "mock: {install: {port: 3}}", files=files) == ["passed", "passed"]


def test_a_run_may_let_its_scripts_execute_but_for_those_that_are_mocked(repository, monkeypatch):
    monkeypatch.setenv("ORCHWEB_ALLOW_UNCONFINED_SCRIPTS", "1")
    mocked = "{mock: {install: {port: 1}}, expect: {outputs: {port: 1}}}"

    assert verdicts(repository, "{run_scripts: true, expect: {outputs: {port: '80'}}}") == ["passed"]
    assert verdicts(repository, mocked, run_scripts=True, files={"install.sh": "exit 1"}) == ["passed"]


def test_a_script_that_cannot_be_run_does_not_pass_for_one_that_fails(repository, monkeypatch):
    monkeypatch.setenv("ORCHWEB_RUN_SCRIPTS", "0")

    assert verdicts(repository, "{run_scripts: true, expect: {status: CREATE_FAILED}}") == ["error"]
