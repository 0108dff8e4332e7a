"""Shorthand for writing templates, running them and reading the result."""

import os
import subprocess
import time
from pathlib import Path
from textwrap import dedent
from uuid import uuid4

import yaml
from django.conf import settings

from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.collect import collect
from orchweb.hot.limits import Limits
from tests.services import dump

CASES = Path(__file__).parent / "cases"
PATIENCE = 60
"""Only bounds a test that is already failing."""


def hot(resources=None, outputs=None, version="2021-04-16", **sections):
    """The text of a template. Outputs are given by their values alone."""
    outputs = {name: {"value": value} for name, value in (outputs or {}).items()}
    template = {
        "heat_template_version": version,
        **sections,
        "resources": resources or {},
        "outputs": outputs,
    }
    return yaml.safe_dump(template, sort_keys=False)


def resource(kind, depends_on=None, **properties):
    """A definition. A bare name is one of the `OS::Heat::` types."""
    definition = {
        "type": kind if "::" in kind or "." in kind else f"OS::Heat::{kind}",
        "properties": properties,
    }
    return definition | ({"depends_on": depends_on} if depends_on else {})


def blueprint(main, files=None, env=None, **options):
    """`main` is the text of main.yaml, and `env` the text or data of env.yaml."""
    files = {"main.yaml": main, **(files or {})}
    if env is not None:
        files["env.yaml"] = env if isinstance(env, str) else yaml.safe_dump(env, sort_keys=False)
    files = {name: dedent(text).lstrip("\n") for name, text in files.items()}
    return Blueprint(files, "main.yaml", [] if env is None else ["env.yaml"], **options)


def blueprint_in(folder, **options):
    """The main.yaml of a folder, with its env.yaml if it has one."""

    def read(name):
        return (folder / name).read_bytes() if (folder / name).is_file() else None

    environments = ["env.yaml"] if read("env.yaml") is not None else []
    return Blueprint(
        collect(read, "main.yaml", environments, Limits()).files, "main.yaml", environments, **options
    )


def eventually(condition):
    """Wait until `condition()` gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def stored_bytes():
    """All that the database and the local cloud's ledger hold."""
    files = [*settings.DATA_DIR.glob("*.sqlite3*"), *settings.DATA_DIR.glob("local-cloud/*.sqlite3*")]
    # Read by another process: closing a file here would drop this process's SQLite locks on it.
    read = subprocess.run(["cat", os.devnull, *files], capture_output=True, check=False)
    return read.stdout + dump(settings.DATABASE_URL)


def new_member(project=None, role="member", **user_fields):
    """A new user, in a new project unless one is given."""
    from django.contrib.auth.models import User

    from orchweb.accounts.models import Membership, Project

    project = project or Project.objects.create(name=f"project-{uuid4().hex[:8]}")
    user = User.objects.create_user(f"user-{uuid4().hex[:8]}", **user_fields)
    return Membership.objects.create(user=user, project=project, role=role)


class Stacks:
    """Runs operations as one member, and waits for the worker to finish them."""

    def __init__(self, member):
        from orchweb.stacks import operations, reports

        self.member, self._operations, self._reports = member, operations, reports

    def start(self, main, *args, options=None, **kwargs):
        plan = main if isinstance(main, Blueprint) else blueprint(main, *args, **kwargs)
        return self._operations.create(self.member, f"stack-{uuid4().hex[:8]}", plan, options)

    def create(self, main, *args, **kwargs):
        return self.wait(self.start(main, *args, **kwargs))

    def update(self, stack, main, *args, options=None, **kwargs):
        plan = main if isinstance(main, Blueprint) else blueprint(main, *args, **kwargs)
        return self.do("update", stack, plan, options)

    def do(self, operation, stack, *args, **kwargs):
        getattr(self._operations, operation)(self.member, stack, *args, **kwargs)
        return self.wait(stack)

    def signal(self, stack, address, payload=None):
        self._operations.signal(self.resource(stack, address), payload)

    def wait(self, stack):
        """Until no operation is running and no signal is waiting."""
        runs = type(stack).objects.filter(pk=stack.root_id, run__operation=None, run__lease=None)
        eventually(runs.exists)
        stack.refresh_from_db()
        return stack

    def resource(self, stack, address):
        return stack.all_resources.get(address=address, retired=False)

    def until(self, stack, address, **fields):
        """Wait until a resource has these values, and return it."""
        return eventually(stack.all_resources.filter(address=address, retired=False, **fields).first)

    def states(self, stack):
        return {one.address: one.state for one in stack.all_resources.filter(retired=False)}

    def ids(self, stack):
        return {one.address: one.physical_id for one in stack.all_resources.filter(retired=False)}

    def report(self, stack):
        return self._reports.report(stack, revealed=True)

    def outputs(self, stack):
        return self.report(stack).outputs
