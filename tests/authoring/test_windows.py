"""The commands that need no server, in a Python that has lost what Windows lacks, and writes cp1252."""

import json
import ntpath
import sys
from pathlib import PureWindowsPath

import pytest

from orchweb.authoring import disk
from orchweb.hot.bundle import join
from tests.authoring.repositories import Repository
from tests.cli.support import Site
from tests.support import hot, resource

DRIVER = """
import asyncio, json, os, pkgutil, platformdirs, psutil, shutil, signal, subprocess, sys, tempfile
from importlib import import_module

sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios", "tty", "pty"]))
for name in ("fork", "register_at_fork", "getuid", "geteuid", "getgid", "killpg", "setsid", "O_NOFOLLOW"):
    delattr(os, name)
for name in ("SIGALRM", "SIGHUP", "SIGPIPE", "SIGCHLD", "alarm", "setitimer"):
    delattr(signal, name)

from click.testing import CliRunner
from orchweb.cli.main import main

for package in ("cli", "authoring", "heat", "cloud/openstack"):
    top = import_module("orchweb." + package.replace("/", "."))
    for module in pkgutil.walk_packages(top.__path__, top.__name__ + "."):
        if not module.name.startswith(tuple(sys.argv[2:])):
            import_module(module.name)
answers = {}
for line in json.loads(sys.argv[1]):
    result = CliRunner(charset="cp1252").invoke(main, line.split(), catch_exceptions=False)
    answers[line] = result.exit_code, result.output_bytes.decode("utf-8", "replace")
print(json.dumps(answers))
"""
FOR_LINUX = ("orchweb.cli.server.", "orchweb.cli.management", "orchweb.authoring.rehearsal.scripts")
WORKING = (
    "--version",
    "validate -t main.yaml",
    "validate . --fix",
    "graph -t main.yaml --format dot",
    "rehearse -t main.yaml",
    "test",
    "plan -t main.yaml --from HEAD --format markdown",
)
REFUSED = ("serve", "worker", "login", "list")


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("windows"))
    repository.commit({"main.yaml": hot({"磁盘": resource("OS::Cinder::Volume", size=1)})})
    repository.write({"main.yaml": hot(outputs={"名": {"yaql": {"expression": "'雪'"}}})})
    repository.write(
        {"a.test.yaml": "template: main.yaml\nruns: [{name: a, expect: {status: CREATE_COMPLETE}}]"}
    )
    lines = json.dumps(WORKING + REFUSED)
    result = Site(repository.folder, embedded=True).execute(sys.executable, "-c", DRIVER, lines, *FOR_LINUX)
    return json.loads(result.stdout)


@pytest.mark.parametrize("line", WORKING)
@pytest.mark.slow
def test_a_command_that_needs_no_server_works(answers, line):
    assert answers[line][0] == 0, answers[line][1]


@pytest.mark.parametrize("line", REFUSED)
@pytest.mark.slow
def test_a_command_for_a_server_on_this_machine_says_where_that_runs(answers, line):
    assert answers[line][0] == 2
    assert "runs on Linux" in answers[line][1]


@pytest.mark.slow
def test_markdown_is_utf8_whatever_the_code_page(answers):
    assert "- delete  磁盘" in answers[WORKING[-1]][1]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        (r"C:\work\parts\db.yaml", "parts/db.yaml"),
        (r"c:\lib\a.yaml", "../lib/a.yaml"),
        (r"D:\a.yaml", "D:/a.yaml"),
    ],
)
def test_a_name_has_forward_slashes_and_may_be_on_another_drive(monkeypatch, path, name):
    monkeypatch.setattr(disk, "Path", PureWindowsPath)
    monkeypatch.setattr(disk, "os", type("os", (), {"path": ntpath}))
    assert disk.name_of(PureWindowsPath(path), folder := PureWindowsPath(r"C:\work")) == name
    assert disk.path_of(name, folder) == PureWindowsPath(path)


@pytest.mark.parametrize(
    ("origin", "reference", "name"),
    [
        ("parts/db.yaml", r"D:\lib\host.yaml", r"D:\lib\host.yaml"),
        (r"D:\lib\host.yaml", "../boot.sh", "D:/boot.sh"),
        (r"parts\db.yaml", "host.yaml", "parts/host.yaml"),
    ],
)
def test_a_reference_may_have_a_drive_or_lie_in_a_file_named_with_backslashes(origin, reference, name):
    assert join(origin, reference) == name
