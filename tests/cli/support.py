"""Runs the real command, and real servers, as subprocesses."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import requests
from click.testing import CliRunner

from orchweb.cli.main import main
from tests import CHECKOUT
from tests.services import new_installation
from tests.support import CASES, PATIENCE, eventually

ORCHWEB = str(Path(sys.executable).with_name("orchweb"))
MANAGE = [sys.executable, str(CHECKOUT / "manage.py")]
FAILING_CLUSTER = CASES / "core/failed-script-three-levels-down/main.yaml"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text).lstrip("\n"))
    return folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def browser():
    session = requests.Session()
    session.trust_env = False
    return session


class Site:
    """A data directory, and the commands that are run on it."""

    def __init__(self, folder, *, embedded=False, **variables):
        """Where the suite runs on PostgreSQL, so does a site that is not `embedded`."""
        variables = ({} if embedded else new_installation()) | variables
        self.folder, self.data, self.log = folder, folder / "data", folder / "server.log"
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        as_for_users = {"PYTHONUNBUFFERED": "", "PYTHONDONTWRITEBYTECODE": ""}
        self.environ = inherited | as_for_users | {"ORCHWEB_DATA_DIR": str(self.data)} | variables

    def execute(self, *line, **variables):
        result = subprocess.run(
            list(map(str, line)),
            env=self.environ | variables,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def run(self, *words, **variables):
        return self.execute(ORCHWEB, *words, **variables)

    def call(self, *words, **variables):
        """Run a client command in this process, which is quicker. The data directory must hold a token."""
        environ = self.environ | variables
        result = CliRunner().invoke(main, list(map(str, words)), env=environ, catch_exceptions=False)
        return subprocess.CompletedProcess(words, result.exit_code, result.stdout, result.stderr)

    def report(self, *words, **variables):
        result = self.call(*words, "--format", "json", **variables)
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def exports(self, *flags):
        words = shlex.split(self.run("env", *flags).stdout)
        return dict(word.split("=", 1) for word in words if "=" in word)

    def remote(self, url=None):
        """The variables with which a client elsewhere would reach the server."""
        owner = json.loads((self.data / "token.json").read_text())
        return {"OS_ENDPOINT": f"{url or self.url}/v1/{owner['project']}", "OS_TOKEN": owner["token"]}

    def api(self, method, path, **options):
        endpoint, token = self.remote().values()
        return browser().request(method, endpoint + path, headers={"X-Auth-Token": token}, **options)

    @contextmanager
    def started(self, *line, log=None):
        with (log or self.log).open("w") as sink:
            process = subprocess.Popen(
                list(map(str, line)),
                env=self.environ,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
            )
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()

    @contextmanager
    def serving(self, *options):
        with self.started(ORCHWEB, "serve", "--port", 0, *options) as process:

            def printed_link():
                assert process.poll() is None, self.log.read_text()
                return re.search(r"(http\S+)/sign-in/\S+(?=\n)", self.log.read_text())

            self.link, self.url = eventually(printed_link).group(0, 1)
            yield process


class Terminal:
    """A command whose standard streams are a pseudo-terminal."""

    def __init__(self, site, *words):
        self._screen, tty = os.openpty()
        os.set_blocking(self._screen, False)
        environ = site.environ | {"TERM": "xterm", "COLUMNS": "160"}
        self.process = subprocess.Popen(
            [ORCHWEB, *map(str, words)], env=environ, cwd=site.folder, stdin=tty, stdout=tty, stderr=tty
        )
        os.close(tty)
        self._written = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)

    @property
    def text(self):
        try:
            while chunk := os.read(self._screen, 65536):
                self._written += chunk
        except OSError:  # Nothing more for now, or the command has ended.
            pass
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", self._written.decode(errors="replace"))

    def expect(self, words):
        eventually(lambda: words in self.text)

    def answer(self, question, reply):
        self.expect(question)
        os.write(self._screen, f"{reply}\n".encode())
        return self.wait()

    def wait(self):
        eventually(lambda: self.text is not None and self.process.poll() is not None)
        return self.process.returncode
