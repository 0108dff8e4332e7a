"""Lays a user's own files over what was deployed.

What is evaluated is always what was deployed. A file of the checkout stands in for one only if it means the
same. For one that does not, a place is found in the deployed version and then looked up in the checkout's.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from orchweb.engine.blueprint import Blueprint
from orchweb.foreign import naming
from orchweb.foreign.deployed import ENVIRONMENT, SETTINGS, Deployed, unused
from orchweb.foreign.differences import ABSENT, Difference, between, described, in_script
from orchweb.foreign.reading import Reading, entries
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle, join
from orchweb.hot.collect import Read, collect
from orchweb.hot.environment import read_environments
from orchweb.hot.limits import Limits
from orchweb.hot.places import Document, Place
from orchweb.hot.problems import Problem, ProblemError, listed
from orchweb.hot.registry import Entry, is_template_name
from orchweb.hot.values import MASK, Value


class Checkout:
    def __init__(self, plan: Blueprint, deployed: Deployed, limits: Limits) -> None:
        self.plan, self._deployed = plan, deployed
        self.bundle = Bundle(plan.files, limits)
        self.problems: list[Problem] = []
        self.changed: dict[str, Document] = {}
        """The checkout's version of each template that differs."""
        ours = self._document(plan.template)
        pairs = [
            (one.deployed, join(plan.template, one.ours))
            for one in between(ours.data if ours else {}, deployed.template)
            if isinstance(one.ours, str) and isinstance(one.deployed, str) and one.deployed in deployed.files
        ]
        self.names = naming.matched([*deployed.files, *deployed.environment_files], plan.files, pairs)
        """What the checkout calls each of Heat's files."""

    def _name(self, key: str) -> str:
        return self.names.get(key, key)

    def written_in(self, file: str, key: str) -> str:
        return naming.written_in(file, self._name(key))

    def _document(self, name: str) -> Document | None:
        try:
            return self.bundle.document(self.bundle.find(name, ""))[0]
        except ProblemError as error:
            self.problems += (problem.as_warning() for problem in error.problems)
            return None

    def blueprint(self, *, has_root: bool, has_files: bool, has_environment: bool) -> Blueprint:
        """Where Heat did not tell, the checkout is taken as it is."""
        plan, deployed = self.plan, self._deployed
        files = dict(self._files()) if has_files else dict(plan.files)
        if not has_files:
            self.names |= self._guess_names()
        if has_root and not self._is_same(plan.template, deployed.template):
            spell = partial(self.written_in, plan.template)
            files[plan.template] = json.dumps(naming.renamed(deployed.template, spell))
        else:
            files[plan.template] = plan.files[plan.template]
        if has_environment and not self._has_same_environment():
            name = unused(f"deployed-{ENVIRONMENT}", files)
            files[name] = json.dumps(naming.renamed(deployed.environment, self._name))
            return Blueprint(files, plan.template, [name])
        files |= {name: plan.files[name] for name in plan.environments if name in plan.files}
        given = {name: value for name, value in deployed.environment["parameters"].items() if value != MASK}
        return Blueprint(files, plan.template, plan.environments, self._unlike_settings(given))

    def _guess_names(self) -> dict[str, str]:
        keys = naming.references([self._deployed.template, self._deployed.environment])
        return naming.matched(keys, self.plan.files, ())

    def _files(self) -> Iterator[tuple[str, str]]:
        ours, deployed, missing = self.plan.files, self._deployed, []
        for key, content in deployed.files.items():
            name, data = self._name(key), deployed.template_at(key)
            if name not in ours:
                missing += [] if naming.is_remote(name) else [name]
            elif not data:
                self.problems += in_script(name, ours[name], content)
            elif self._is_same(name, data):
                yield name, ours[name]
                continue
            yield name, deployed.text_of(key, partial(self.written_in, name))
        if missing:
            message = "Some files were deployed, but are not in the checkout: {name}."
            hint = "They are shown as Heat holds them. Is an environment missing from the checkout?"
            self.problems.append(codes.CHECKOUT_DIFFERS(message, name=listed(sorted(missing)), hint=hint))

    def _is_same(self, name: str, deployed: Value) -> bool:
        if (document := self._document(name)) is None:
            return False
        ours = naming.renamed(document.data, partial(join, name))
        if found := list(between(ours, naming.renamed(deployed, self._name))):
            self.changed[name] = document
            self.problems += described([(document.top.below(one.path), one) for one in found])
        return not found

    # The environments, which Heat keeps merged

    def _merged(self) -> dict[str, dict[str, tuple[Value, Place | None]]]:
        documents = filter(None, map(self._document, self.plan.environments))
        merged, _ = read_environments(documents, (), lambda name: self.bundle.declared_types.get(name))
        layer = merged.registry.user
        registry: dict[str, tuple[Value, Place | None]] = {
            name: (_target(entry), entry.place) for name, entry in layer.entries.items()
        }
        return {
            "parameters": {name: (one.value, one.place) for name, one in merged.parameters.items()},
            "parameter_defaults": {name: (one.value, one.place) for name, one in merged.defaults.items()},
            "resource_registry": registry | {"resources": (_plain(layer.resources), None)},
        }

    def _has_same_environment(self) -> bool:
        """Heat keeps the values of `--parameter` with the environment's, so those alone may differ."""
        merged, theirs = self._merged(), naming.renamed(self._deployed.environment, self._name)
        registry = theirs["resource_registry"]
        registry["resources"] = _plain(entries(registry.get("resources")))
        by_file: dict[str, list[tuple[Place, Difference]]] = {}
        lacking, is_same = [], True
        for section, settings in merged.items():
            for name in settings | theirs[section]:
                (ours, place), value = settings.get(name, (ABSENT, None)), theirs[section].get(name, ABSENT)
                if self._is_no_difference(section, name, ours, value):
                    continue
                is_same &= section == "parameters" and value is not ABSENT
                if place:
                    by_file.setdefault(place.file, []).append((place, Difference(place.path, ours, value)))
                else:
                    lacking.append(f"{section}.{name}")
        self.problems += (problem for found in by_file.values() for problem in described(found))
        if lacking:
            message = "The stack was deployed with settings that the checkout's environments lack: {name}."
            hint = "Name each environment that it was deployed with."
            self.problems.append(codes.CHECKOUT_DIFFERS(message, name=listed(lacking), hint=hint))
        return is_same

    def _is_no_difference(self, section: str, name: str, ours: Value, deployed: Value) -> bool:
        if section in SETTINGS:
            is_dropped = deployed is ABSENT and (ours is None or name not in self.bundle.declared_types)
            if is_dropped or (section == "parameters" and ours is ABSENT):
                return True
            if ours is not ABSENT and deployed == MASK:
                return True
        return name == "base_url" or not any(between(ours, deployed))

    def _unlike_settings(self, given: dict[str, Value]) -> dict[str, Value]:
        written = self._merged()["parameters"]
        return {name: value for name, value in given.items() if written.get(name, (ABSENT,))[0] != value}


def _target(entry: Entry) -> str:
    return join(entry.place.file, entry.target) if is_template_name(entry.target) else entry.target


def _plain(scoped: Value) -> Value:
    """The `resources` section of a registry, in one spelling."""
    if isinstance(scoped, Entry):
        return _target(scoped)
    if not isinstance(scoped, dict):
        return list(scoped) if isinstance(scoped, tuple) else scoped
    rules = ("hooks", "restricted_actions")
    return {k: [one] if k in rules and isinstance(one, str) else _plain(one) for k, one in scoped.items()}


def gather(read: Read, plan: Blueprint, reading: Reading, limits: Limits) -> Blueprint:
    """Add the deployed templates in the root's folder to which none of the named environments leads.

    Heat chooses these names, so nothing outside the folder is read for it, and nothing but templates.
    """
    deployed, files = Deployed(reading, limits), plan.files
    for key, name in Checkout(plan, deployed, limits).names.items():
        is_inside = not name.startswith(("/", "../")) and "://" not in name
        if is_inside and is_template_name(name) and name not in files and key in deployed.files:
            more = collect(read, name, (), limits, known=files).files
            files = more if "heat_template_version" in more.get(name, "") else files
    return replace(plan, files=files)
