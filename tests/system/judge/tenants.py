"""The projects that the judge builds in. Each is kept for later runs, and is used by one trial at a time."""

import fcntl
import json
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from functools import cached_property
from itertools import count
from pathlib import Path

import openstack
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from orchweb.cloud.openstack.account import read_account
from orchweb.cloud.openstack.cloud import OpenStackCloud
from orchweb.cloud.protocol import CloudError
from orchweb.resources.catalogue import object_kinds
from tests.cloud.openstack.support import REAL
from tests.system.judge.census import Census, standing
from tests.system.judge.engines import Engine, RefusedError

_ROLES = ("member", "admin")


class User:
    def __init__(self, name, project_name=None):
        """Without a project, the user is the entry of that name in the peer's clouds.yaml."""
        clouds = yaml.safe_load(Path(REAL).read_text())["clouds"]
        self.name, self.entry = name, deepcopy(clouds["demo" if project_name else name])
        if project_name:
            self.entry["auth"].update(username=name, password=name, project_name=project_name)
        self.clouds_yaml = json.dumps({"clouds": {name: self.entry}})

    @cached_property
    def sdk(self):
        return openstack.connect(load_yaml_config=False, load_envvars=False, api_timeout=300, **self.entry)

    @cached_property
    def cloud(self):
        return OpenStackCloud(read_account(self.clouds_yaml)[1])

    @cached_property
    def heat(self):
        session = self.sdk.session
        url = session.get_endpoint(service_type="orchestration", interface="public")
        return Engine(url, session.get_token())


class Tenant:
    """A project with what the local cloud offers: `private`, `private-subnet`, `router1` and a key."""

    def __init__(self, name):
        self.name, self.users = name, {role: User(f"{name}-{role}", name) for role in _ROLES}
        keystone = User("admin").sdk.identity
        project = keystone.find_project(name) or keystone.create_project(name=name, domain_id="default")
        self.id = project.id
        if not project.description:
            self._furnish(keystone, project)
            names = standing(self.users["member"].cloud)
            project = keystone.update_project(project, description=json.dumps(names))
        self.names = json.loads(project.description)

    def _furnish(self, keystone, project):
        key = ed25519.Ed25519PrivateKey.generate().public_key()
        public_key = key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
        for role, user in self.users.items():
            made = keystone.create_user(name=user.name, password=user.name, domain_id="default")
            keystone.assign_project_role_to_user(project, made, keystone.find_role(role))
            user.sdk.compute.create_keypair(name="default", public_key=public_key.decode())
        neutron = self.users["member"].sdk.network
        network = neutron.create_network(name="private")
        subnet = neutron.create_subnet(
            name="private-subnet", network_id=network.id, ip_version=4, cidr="10.0.0.0/24"
        )
        gateway = {"network_id": neutron.find_network("public").id}
        router = neutron.create_router(name="router1", external_gateway_info=gateway)
        neutron.add_interface_to_router(router, subnet=subnet.id)

    def user_for(self, trial):
        return self.users["admin" if trial.as_admin else "member"]

    def census(self, user):
        return Census(user.cloud, self.id, self.names)

    def clear(self):
        """Delete what an interrupted trial left."""
        heat = self.users["admin"].heat
        for stack in heat.call("GET", "/stacks", tenant=self.id)["stacks"]:
            if stack.get("project", self.id) == self.id:
                with suppress(RefusedError):  # Heat may have been deleting it.
                    heat.delete(f"/stacks/{stack['stack_name']}/{stack['id']}")
        member = self.users["member"]
        census, held = self.census(member), []
        for kind in object_kinds():
            with suppress(CloudError):  # The peer lacks the service, or a member may not list these.
                held += [kind] if census.take([kind]) else []
        census.sweep(held)


@contextmanager
def free_tenant():
    """A lock file keeps two runs apart. It is left with a word in it while the project may hold anything."""
    for number in count(1):
        with ExitStack() as held:
            lock = held.enter_context(Path(tempfile.gettempdir(), f"orchweb-judge-{number}.lock").open("a"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            tenant = Tenant(f"judge{number}")
            if lock.tell():
                tenant.clear()
            print("used", file=lock, flush=True)
            yield tenant
            lock.truncate(0)
            return
