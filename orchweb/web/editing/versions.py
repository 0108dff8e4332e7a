"""One version of a stack's files and parameters, as text with or without its secrets."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

from django.conf import settings

from orchweb.engine.blueprint.model import Blueprint, learn_hidden
from orchweb.engine.blueprint.operator_environments import users_files
from orchweb.engine.blueprint.secret_properties import secret_properties
from orchweb.hot.bundle import Bundle
from orchweb.hot.collect import looks_like_environment
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets import Secrets
from orchweb.hot.secrets.declarations import Names, mask_hidden
from orchweb.hot.values import MASK, Value
from orchweb.web.cache import cached
from orchweb.web.display.values import format_value

BOM = "\ufeff"
_YAML_BREAK = re.compile("(\r\n|[\r\n\x85\u2028\u2029])")


class Version:
    """`known` are the secrets that the stack has held."""

    def __init__(self, blueprint: Blueprint, known: Secrets | None = None) -> None:
        self.blueprint, self._known = blueprint, known or Secrets()
        self.files = users_files(blueprint)
        self.bundle = blueprint.bundle(settings.LIMITS)

    def is_parsed(self, name: str) -> bool:
        """Whether a file is a template or an environment. Any other file is passed on byte for byte."""
        top = (self.blueprint.template, *self.blueprint.environments)
        return name in top or "heat_template_version" in self.files[name]

    def is_flattened(self, name: str) -> bool:
        if name in self.files and self.files[name].lstrip().startswith("{") and self.is_parsed(name):
            with suppress(ProblemError):
                return self.bundle.document(name)[0].reconstructed
        return False

    def text(self, name: str) -> str | None:
        """Flattened JSON is given as the YAML that diagnostics count lines in."""
        if self.is_flattened(name):
            return self.bundle.document(name)[0].source_map.text
        return self.files.get(name)

    def _alone(self, name: str) -> Bundle:
        files, relative = {name: self.bundle.files[name]}, self.blueprint.relative
        return Bundle(files, settings.LIMITS, relative=relative, shared=self.bundle.shared)

    def _declared_in(self, name: str) -> Names:
        key = sha256(self.bundle.files[name].encode()).hexdigest()
        return cached(key, lambda: mask_hidden(self._alone(name), name, (), Secrets()))

    @cached_property
    def _names(self) -> Names:
        names = Names()
        files = {self.blueprint.template, *self.bundle.template_names} & self.bundle.files.keys()
        for in_file in map(self._declared_in, files - self._environments):
            names.declared |= in_file.declared
            names.hidden |= in_file.hidden
            names.complete &= in_file.complete
        return names

    @cached_property
    def _environments(self) -> set[str]:
        unused = (name for name, text in self.files.items() if looks_like_environment(text))
        return {*self.blueprint.environments, *unused} - {self.blueprint.template}

    @cached_property
    def _across_files(self) -> Secrets:
        """No file alone tells what goes into a secret property."""
        secrets = Secrets()
        if secret_properties(self.bundle.files, self.blueprint.parameters):
            learn_hidden(self.blueprint, self.bundle, secrets)
        return secrets

    def _secrets_in(self, name: str) -> Secrets:
        """Ranges are found afresh, since those that the stack knows may be of other versions of the file."""
        secrets, blueprint = Secrets(self._known.values) | self._across_files, self.blueprint
        if name in self.files:
            mask_hidden(self._alone(name), blueprint.template, self._environments, secrets, self._names)
        for parameter in self._names.hidden & blueprint.parameters.keys():
            secrets.add(blueprint.parameters[parameter])
        return secrets

    def masked(self, name: str, stand_in: Callable[[str], str] = lambda secret: MASK) -> str:
        """The text, with the secret part of each line replaced. Lines end as they did."""
        text = self.text(name) or ""
        parts = _YAML_BREAK.split(text.removeprefix(BOM))
        lines = parts[::2]
        for index, masked in enumerate(self._secrets_in(name).mask_lines(name, lines)):
            if masked != (line := lines[index]):
                start, end = masked.index(MASK), len(line) - len(masked.rpartition(MASK)[2])
                end -= _closers(line, start) if end == len(line) and self.is_parsed(name) else 0
                parts[2 * index] = line[:start] + stand_in(line[start:end]) + line[end:]
        return BOM * text.startswith(BOM) + "".join(parts)

    def hides(self, parameter: str, value: Value) -> bool:
        is_secret = self._names.may_be_secret(parameter) or parameter in self._across_files.names
        return is_secret or self.holds_secret(value)

    def holds_secret(self, value: Value) -> bool:
        return value is not None and self._known.holds_secret(format_value(value))


def _closers(line: str, start: int) -> int:
    """How many brackets after a secret that ends a line close what was opened before it."""
    before, rest = line[:start], line[start:]
    depth = sum(map(before.count, "{[")) - sum(map(before.count, "}]"))
    return 0 if "," in rest or "#" in rest else max(0, min(depth, len(rest) - len(rest.rstrip("}]"))))
