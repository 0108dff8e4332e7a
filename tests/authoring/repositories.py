"""A folder of an author's, and the command run in it."""

import json
import subprocess

import pytest
from click.testing import CliRunner

from orchweb.cli.main import main
from tests.cli.support import write


class Repository:
    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        write(self.folder, files)

    def git(self, *words):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        done = subprocess.run(["git", *author, *words], cwd=self.folder, check=True, capture_output=True)
        return done.stdout.decode()

    def commit(self, files):
        self.write(files)
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Change", "--allow-empty"]):
            self.git(*words)

    def run(self, *words):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    def report(self, *words):
        result = self.run(*words, "--format", "json")
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def findings(self, *words):
        return [(found["code"], found["file"]) for found in self.report("validate", *words)["diagnostics"]]

    def roots(self, *words):
        roots = self.report("validate", *words)["roots"]
        return [(root["template"], *root["environments"]) for root in roots if root["standing"] != "alone"]


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Repository(tmp_path)
