"""Plays each trial three ways: by Heat, by orchweb on Heat's cloud, and by orchweb on the local cloud."""

import hashlib
import json
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count
from queue import Empty, SimpleQueue

from tests import CHECKOUT
from tests.cli.support import MANAGE
from tests.cloud.openstack.support import HOSTS
from tests.system.judge.census import Census, kinds_for, standing
from tests.system.judge.engines import Engine
from tests.system.judge.tenants import User, free_tenant
from tests.system.safety.site import ProgramSite

WAYS = ("heat", "cloud", "local")
RECORDS = CHECKOUT / "build/judge"
_LIKE_THE_PEER = """
from orchweb.stacks.models.catalogue import LocalImage, LocalKey
LocalImage.objects.create(name="cirros")
LocalKey.objects.create(name="default")
"""


class Court:
    """Servers start, and projects are taken, when a trial first needs them. Trials may run in threads."""

    def __init__(self, folder, reused):
        """What was recorded of a trial stands for the ways that are `reused`, while the trial is the same."""
        self._folder, self._reused, self._numbers = folder, reused, count(1)
        self._held, self._idle, self._added = ExitStack(), SimpleQueue(), set()
        self._starting, self._local_cloud, self._orchweb = threading.Lock(), threading.Lock(), None
        self._demo = User("demo")
        self._public = {
            found["id"]: found["name"]
            for listed in (self._demo.sdk.network.networks, User("admin").sdk.network.subnets)
            for name in ("public", "public-subnet")
            for found in listed(name=name)
        } | {self._demo.sdk.image.find_image("cirros").id: "cirros"}

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return self._held.__exit__(*error)

    def lacks(self, trial):
        """The services that the trial needs, and that the peer was not started with."""
        services = {kind.route.service for kind in kinds_for(trial.type_names)}
        return sorted(service.name for service in services if not self._demo.cloud.client.offers(service))

    def hear(self, trial):
        return {way: self._recorded(trial, way) for way in WAYS}

    def _recorded(self, trial, way):
        digest = hashlib.sha256(f"{trial.as_admin}{trial.text}".encode()).hexdigest()
        path = RECORDS / trial.name / f"{way}.json"
        if way in self._reused and path.exists() and (record := json.loads(path.read_text()))["of"] == digest:
            return record
        text = json.dumps({"of": digest} | self._play(trial, way), indent=1)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return json.loads(text)

    def _play(self, trial, way):
        stack_name = f"judged{next(self._numbers):04}"
        if way == "local":
            engine = self._engine("local")
            with self._local_cloud:
                return engine.play(trial, stack_name, self._local_census)
        with self._tenant() as tenant:
            user = tenant.user_for(trial)
            engine = user.heat if way == "heat" else self._engine(user.name, user.clouds_yaml)
            played = engine.play(trial, stack_name, tenant.census(user))
        return played | {"names": played["names"] | self._public}

    @contextmanager
    def _tenant(self):
        try:
            tenant = self._idle.get_nowait()
        except Empty:
            tenant = self._held.enter_context(free_tenant())
        try:
            yield tenant
        except Exception:
            tenant.clear()
            raise
        self._idle.put(tenant)

    def _engine(self, cloud, clouds_yaml=None):
        with self._starting:
            self._orchweb = self._orchweb or self._serve()
            if clouds_yaml and cloud not in self._added:
                self._orchweb.call("POST", "/clouds", {"name": cloud, "clouds_yaml": clouds_yaml})
                # Heat keeps the attributes that it has shown, so a member would get an administrator's.
                self._orchweb.call("DELETE", f"/clouds/{cloud}/watch")
                self._added.add(cloud)
        return replace(self._orchweb, on_create={"cloud": cloud})

    def _serve(self):
        site = ProgramSite(self._folder, embedded=True, ORCHWEB_LOOPBACK_GUESTS="1", **HOSTS)
        self._held.enter_context(site.serving())
        site.execute(*MANAGE, "shell", "--command", _LIKE_THE_PEER).check_returncode()
        url, token = site.remote().values()
        cloud = self._held.enter_context(site.local_cloud())
        self._local_census = Census(cloud, url.rpartition("/")[2], standing(cloud))
        return Engine(url, token)
