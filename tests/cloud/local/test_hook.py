"""The contract between a script and its guest."""

import json

import pytest

from orchweb.cloud.local.hook import Outcome
from tests.cloud.support import Server

pytestmark = pytest.mark.usefixtures("sandbox")


def test_a_failed_script_reports_its_streams_status_and_declared_outputs(
    server: Server, sandbox: str
) -> None:
    script = """#!/bin/bash
        echo "restarting $unit"
        echo half-done > "$heat_outputs_path.result"
        echo extra > "$heat_outputs_path.undeclared"
        echo "$unit: no such unit" > /dev/stderr
        exit 6
    """
    signal = {
        "result": "half-done\n",
        "deploy_stdout": "restarting ledgerd\n",
        "deploy_stderr": "ledgerd: no such unit\n",
        "deploy_status_code": 6,
    }
    assert server.run(script, {"unit": "ledgerd"}, ["result", "unwritten"]) == Outcome(signal, sandbox)


def test_inputs_become_environment_variables(server: Server) -> None:
    awkward = 'it\'s $(id) `id` \\ "é"\n'
    inputs = {"list": [1, "a"], "map": {"k": None}, "none": None, "n": 3, "Flag": True, "text": awkward}
    script = 'printf "%s|" "$list" "$map" "${none-unset}" "$n" "$Flag" "$text"'
    expected = [json.dumps([1, "a"]), '{"k": null}', "", "3", "True", awkward, ""]
    assert server.stdout(script, inputs).split("|") == expected


def test_odd_input_names_are_passed_if_an_environment_can_hold_them(server: Server) -> None:
    inputs = {"db-name": "a 'b'", "-x y": "z", "a=b": 1, "": 1, "a\0": 1, "OPTIND": "x"}
    script = "#!/usr/bin/env -S printenv -- db-name '-x y'\n"
    assert server.run(script, inputs).signal["deploy_stdout"] == "a 'b'\nz\n"


def test_a_large_input_arrives_whole(server: Server) -> None:
    assert server.stdout('printf %s "$big"', {"big": "x" * 100_000}) == "x" * 100_000


@pytest.mark.parametrize("value", ["a\0b", "x" * 200_000], ids=["nul", "huge"])
def test_a_value_that_cannot_be_passed_is_refused_by_name(server: Server, value: str) -> None:
    outcome = server.run("true", {"blob": value})
    assert "Input blob" in str(outcome.refusal)
    assert (outcome.signal, outcome.confinement) == ({}, "")


def test_inputs_and_outputs_cannot_displace_the_hooks_own(server: Server) -> None:
    script = 'printf 0 > "$heat_outputs_path.deploy_status_code"; printf ok > "$heat_outputs_path.a"; exit 2'
    signal = server.run(script, {"heat_outputs_path": "/tmp/x"}, ["deploy_status_code", "a"]).signal
    assert (signal["a"], signal["deploy_status_code"]) == ("ok", 2)


def test_bytes_that_are_not_utf8_are_replaced(server: Server) -> None:
    signal = server.run(r"""printf 'a\377' | tee "$heat_outputs_path.raw" """, outputs=["raw"]).signal
    assert signal["raw"] == signal["deploy_stdout"] == "a\ufffd"


def test_only_plain_files_are_outputs(server: Server) -> None:
    script = """
        ln -s "$ledger" "$heat_outputs_path.link"
        ln -s "$(dirname "$ledger")" "$heat_outputs_path.via"
        mkfifo "$heat_outputs_path.fifo"
        mkdir "$heat_outputs_path.directory"
        printf yes > "$heat_outputs_path.odd name"
    """
    names = ["link", "via/ledger.sqlite3", "fifo", "directory", "odd name", "nul\0", "long" * 100]
    signal = server.run(script, {"ledger": server.cloud.ledger.path}, names).signal
    assert signal == {"odd name": "yes", "deploy_stdout": "", "deploy_stderr": "", "deploy_status_code": 0}


def test_a_missing_interpreter_is_the_scripts_failure(server: Server) -> None:
    signal = server.run("#!/no/such/interpreter\n").signal
    assert signal["deploy_status_code"] in (126, 127)
    assert signal["deploy_stderr"]


def test_stdin_is_empty_and_a_signal_shows_as_in_a_shell(server: Server) -> None:
    signal = server.run("cat; kill -TERM $$").signal
    assert (signal["deploy_stdout"], signal["deploy_status_code"]) == ("", 143)


def test_nothing_of_a_run_stays_on_disk(server: Server) -> None:
    script = 'echo "$secret" | tee "$heat_outputs_path.copy" # hunter2'
    assert server.run(script, {"secret": "hunter2"}, ["copy"]).signal["copy"] == "hunter2\n"
    files = [path for path in server.cloud.directory.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("script", "says"), [("#! /bin/it's -e\ntrue", "/bin/it's"), ("#!/bin/sh\r\ntrue\r\n", "line endings")]
)
def test_an_interpreter_that_is_not_there_is_named(server: Server, script: str, says: str) -> None:
    signal = server.run(script).signal
    assert signal["deploy_status_code"] == 127
    assert says in signal["deploy_stderr"]
