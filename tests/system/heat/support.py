"""Makes stacks in a real Heat with the stock `openstack` command, and leaves them there."""

import io
import os
import time
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock
from uuid import uuid4

import requests
from openstackclient.shell import OpenStackShell

from tests.heat.support import PASSWORD, STACKS

PATIENCE = 600


class RefusedError(Exception):
    pass


class RealHeat:
    def __init__(self, url):
        self.url = url

    def openstack(self, *words):
        """The command runs in this process, since it takes seconds to start."""
        out, err = io.StringIO(), io.StringIO()
        variables = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
        variables |= {"OS_AUTH_TYPE": "none", "OS_ENDPOINT": self.url}
        with mock.patch.dict(os.environ, variables, clear=True), redirect_stdout(out), redirect_stderr(err):
            status = OpenStackShell().run(list(map(str, words)))
        if status:
            raise RefusedError(err.getvalue())
        return out.getvalue()

    def create(self, folder, *words):
        name = f"inspected-{uuid4().hex[:8]}"
        environment = ["-e", folder / "env.yaml"] if (folder / "env.yaml").exists() else []
        self.openstack("stack", "create", name, "-t", folder / "main.yaml", *environment, *words)
        return name

    def get(self, path, **query):
        response = requests.get(self.url + path, query, timeout=PATIENCE)
        response.raise_for_status()
        return response.json()

    def show(self, name):
        return self.get(f"/stacks/{name}", resolve_outputs="false")["stack"]

    def resources(self, name):
        return self.get(f"/stacks/{name}/{self.show(name)['id']}/resources", nested_depth=9)["resources"]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, "Heat never got there"
            time.sleep(1)
        return result

    def wait(self, name):
        """A failed stack's other resources go on, so this waits for them too."""
        self.until(lambda: "IN_PROGRESS" not in self.show(name)["stack_status"])
        self.until(lambda: not any("IN_PROGRESS" in body["resource_status"] for body in self.resources(name)))
        return name

    def delete(self, name):
        """Return its id, by which alone Heat then finds it."""
        stack_id = self.show(name)["id"]
        self.openstack("stack", "delete", "--yes", name)
        self.until(lambda: self.show(stack_id)["stack_status"] == "DELETE_COMPLETE")
        return stack_id

    def deployments(self, name, count):
        """Wait until so many deployments have been sent, and return their resources."""

        def sent():
            resources = self.resources(name)
            found = [body for body in resources if "Deployment" in body["resource_type"]]
            return len(found) == count and all(body["physical_resource_id"] for body in found) and found

        return self.until(sent)

    def signal(self, resource, status, stderr="", **outputs):
        answer = {"deploy_status_code": status, "deploy_stdout": "", "deploy_stderr": stderr}
        requests.post(
            f"{resource['links'][0]['href']}/signal", json=answer | outputs, timeout=PATIENCE
        ).raise_for_status()

    def start_shop(self, folder=STACKS / "shop"):
        name = self.create(folder, "--parameter", f"password={PASSWORD}")
        self.deployments(name, 3)
        return name

    def fail_shop(self, name):
        """The first node joins, and the others are refused."""
        for deployment in self.deployments(name, 3):
            if (member := deployment["parent_resource"]) == "0":
                self.signal(deployment, 0)
            else:
                self.signal(deployment, 3, f"north refused node {member} with the password {PASSWORD}\n")
        return self.wait(name)

    def build_ledger(self, folder=STACKS / "ledger"):
        name = self.create(folder, "--parameter", f"password={PASSWORD}", "--parameter", "title=Books")
        self.signal(*self.deployments(name, 1), 0, port="5432")
        return self.wait(name)

    def templates(self, name):
        """Of each stack in the tree, by its id."""
        paths = {body["links"][1]["href"].removeprefix(self.url) for body in self.resources(name)}
        return {path.rpartition("/")[2]: self.get(f"{path}/template") for path in sorted(paths)}
