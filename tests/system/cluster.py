"""Real web and worker processes on PostgreSQL and a broker. It needs `.ci/services run`."""

import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from itertools import count

import psycopg
import requests

from tests.cli.support import ORCHWEB, Site, browser, free_port
from tests.services import DATABASE_URL
from tests.support import PATIENCE, eventually


class Cluster:
    def __init__(self, folder, **variables):
        if not DATABASE_URL:
            sys.exit("This needs PostgreSQL and a broker. Put `.ci/services run redis` before the command.")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.site = Site(folder, ORCHWEB_PUBLIC_URL=self.url, **variables)
        self._processes, self._numbers, self._session = [], count(), browser()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    def start(self, *words):
        log = self.site.folder / f"{words[0]}-{next(self._numbers)}.log"
        with log.open("w") as sink:
            process = subprocess.Popen(
                [ORCHWEB, *map(str, words)],
                env=self.site.environ,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
            )
        process.log = log
        self._processes.append(process)
        return process

    def web(self, port=None):
        return self.start("serve", "--no-worker", "--port", port or self.port)

    def worker(self):
        return self.start("worker")

    def ready(self, *processes):
        def has_spoken(process):
            assert process.poll() is None, process.log.read_text()
            return any(words in process.log.read_text() for words in ("is serving at", "is ready"))

        eventually(lambda: all(map(has_spoken, processes)))
        return processes

    def sign_in(self):
        exports = self.site.exports()
        self._endpoint, self._session.headers["X-Auth-Token"] = exports["OS_ENDPOINT"], exports["OS_TOKEN"]

    def call(self, method, path, **options):
        return self._session.request(method, self._endpoint + path, timeout=PATIENCE, **options)

    def insist(self, method, path, pause=0.02, **options):
        """Ask until some answer comes, as a client would whose server is being killed."""

        def answered():
            time.sleep(pause)
            with suppress(requests.RequestException):
                if (answer := self.call(method, path, **options)).status_code != 503:
                    return [answer]
            return None

        return eventually(answered)[0]

    def create(self, name, template, **more):
        answer = self.call("POST", "/stacks", json={"stack_name": name, "template": template, **more})
        assert answer.status_code == 201, answer.text
        return f"/stacks/{name}/{answer.json()['stack']['id']}"

    def stack(self, path):
        return self.insist("GET", path, 0.2).json()["stack"]

    def ended(self, path):
        return eventually(lambda: "PROGRESS" not in (stack := self.stack(path))["stack_status"] and stack)

    def query(self, statement, *values):
        with psycopg.connect(self.site.environ["ORCHWEB_DATABASE_URL"]) as database:
            return database.execute(statement, values or None).fetchall()

    @contextmanager
    def holding_ledger(self):
        path = self.site.data / "local-cloud/ledger.sqlite3"
        with closing(sqlite3.connect(path, timeout=PATIENCE)) as ledger:
            ledger.execute("BEGIN EXCLUSIVE")
            yield ledger

    def ledger(self):
        """What the local cloud holds, read from its own file: the kind, id and token of each object."""
        with self.holding_ledger() as ledger:
            return ledger.execute("SELECT kind, id, token FROM objects").fetchall()

    def census(self):
        return Counter(kind for kind, _, _ in self.ledger())

    def logs(self):
        return "".join(process.log.read_text() for process in self._processes)
