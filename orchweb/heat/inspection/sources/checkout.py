"""Lays a user's own files over what was deployed.

What is evaluated is always what was deployed. A file of the checkout stands in for one only if it means the
same. For one that does not, a place is found in the deployed version and then looked up in the checkout's.
"""

import json
from collections.abc import Collection, Iterator
from functools import partial

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading
from orchweb.heat.inspection.sources import file_names
from orchweb.heat.inspection.sources.deployed import ENVIRONMENT, Deployed, free_name
from orchweb.heat.inspection.sources.differences import as_problems, find_differences, script_differences
from orchweb.heat.inspection.sources.environments import Environments
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle, is_remote, join
from orchweb.hot.collect import Read, collect
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.environment.registry import is_template_name
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value


class Checkout:
    def __init__(self, plan: Blueprint, deployed: Deployed, limits: Limits) -> None:
        self.plan, self._deployed = plan, deployed
        self.bundle = Bundle(plan.files, limits)
        self.problems: list[Problem] = []
        self.changed: dict[str, Document] = {}
        """The checkout's version of each template that differs."""
        ours = self._document(plan.template)
        pairs = [
            (change.deployed, join(plan.template, change.ours))
            for change in find_differences(ours.data if ours else {}, deployed.template)
            if isinstance(change.ours, str) and isinstance(change.deployed, str)
            if change.deployed in deployed.files
        ]
        self.names = self._matched([*deployed.files, *deployed.environment_files], pairs)
        """What the checkout calls each of Heat's files."""

    def _matched(self, keys: Collection[str], pairs: Collection[tuple[str, str]] = ()) -> dict[str, str]:
        """The root is not among Heat's files, so one that would get its name keeps Heat's."""
        found = file_names.matched(keys, self.plan.files.keys() - {self.plan.template}, pairs)
        return {key: name for key, name in found.items() if name != self.plan.template}

    def _name(self, key: str) -> str:
        return self.names.get(key, key)

    def written_in(self, file: str, key: str) -> str:
        return file_names.written_in(file, self._name(key))

    def _document(self, name: str) -> Document | None:
        try:
            return self.bundle.document(self.bundle.find(name, ""))[0]
        except ProblemError as error:
            self.problems += (problem.as_warning() for problem in error.problems)
            return None

    def blueprint(self, *, has_root: bool, has_files: bool, has_environment: bool) -> Blueprint:
        """The flags say which parts Heat gave us. For the others, the checkout is taken as it is."""
        plan, deployed = self.plan, self._deployed
        files = dict(self._files()) if has_files else dict(plan.files)
        if not has_files:
            self.names |= self._matched(file_names.references([deployed.template, deployed.environment]))
        if has_root and not self._is_same(plan.template, deployed.template):
            spell = partial(self.written_in, plan.template)
            files[plan.template] = json.dumps(file_names.renamed(deployed.template, spell))
        else:
            files[plan.template] = plan.files[plan.template]
        ours = Environments(filter(None, map(self._document, plan.environments)), self.bundle.declared_types)
        theirs = file_names.renamed(deployed.environment, self._name)
        if has_environment:
            problems, can_stand_in = ours.compare(theirs)
            self.problems += problems
            if not can_stand_in:
                files[name := free_name(f"deployed-{ENVIRONMENT}", files)] = json.dumps(theirs)
                return Blueprint(files, plan.template, [name])
        files |= {name: plan.files[name] for name in plan.environments if name in plan.files}
        given = ours.overriding(deployed.environment["parameters"])
        return Blueprint(files, plan.template, plan.environments, given)

    def _files(self) -> Iterator[tuple[str, str]]:
        ours, deployed, missing = self.plan.files, self._deployed, []
        for key, content in deployed.files.items():
            name, data = self._name(key), deployed.template_at(key)
            if name not in ours:
                missing += [] if is_remote(name) else [name]
            elif not data:
                self.problems += script_differences(name, ours[name], content)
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
        ours = file_names.renamed(document.data, partial(join, name))
        if found := list(find_differences(ours, file_names.renamed(deployed, self._name))):
            self.changed[name] = document
            self.problems += as_problems([(document.top.below(change.path), change) for change in found])
        return not found


def with_deployed_templates(read: Read, plan: Blueprint, reading: Reading, limits: Limits) -> Blueprint:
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
