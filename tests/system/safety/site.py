"""A real `orchweb serve` of any release, and a way into its local cloud behind its back."""

import json
import os
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.cli.support import ORCHWEB, Site

PROGRAM = os.environ.get("TEST_ORCHWEB", ORCHWEB)
"""The `orchweb` of a virtual environment."""

_RELAY = """
import json, sys, django
django.setup()
from orchweb.resources.catalogue import stored_kind
from orchweb.stacks.clouds import local_cloud
cloud = local_cloud(sys.argv[1])
for line in sys.stdin:
    method, kind, arguments, options = json.loads(line)
    print(json.dumps(getattr(cloud, method)(stored_kind(kind), *arguments, **options)), flush=True)
"""


class ProgramSite(Site):
    def __init__(self, folder, program=PROGRAM, **variables):
        super().__init__(folder, **variables)
        self.program = Path(program)

    def run(self, *words, **variables):
        return self.execute(self.program, *words, **variables)

    def started(self, _, *words, log=None):
        return super().started(self.program, *words, log=log)

    @contextmanager
    def local_cloud(self):
        """The program's own code reads the ledger, since another release's might convert it."""
        project = self.remote()["OS_ENDPOINT"].rpartition("/")[2]
        with subprocess.Popen(
            [self.program.with_name("python"), "-c", _RELAY, project],
            env=self.environ | {"DJANGO_SETTINGS_MODULE": "orchweb.settings"},
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            yield _RelayedCloud(process)


class _RelayedCloud:
    """Has the methods of the `Cloud` protocol."""

    def __init__(self, process):
        self._process = process

    def __getattr__(self, method):
        return partial(self._call, method)

    def _call(self, method, kind, *arguments, **options):
        print(json.dumps([method, kind, arguments, options]), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, f"The local cloud could not {method} a {kind}. Its traceback is on stderr."
        return json.loads(answer)
