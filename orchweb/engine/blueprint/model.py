"""Everything that a stack is made from."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

from msgspec import Struct, field

from orchweb.hot.bundle import Bundle
from orchweb.hot.environment.binding import REQUEST
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets import Secrets
from orchweb.hot.secrets.declarations import Names, mask_hidden
from orchweb.hot.values import Value


class Blueprint(Struct, frozen=True):
    files: Mapping[str, str]
    """The text of every template, environment and script, by name."""
    template: str
    environments: Sequence[str] = ()
    parameters: Mapping[str, Value] = field(default_factory=dict)
    relative: bool = True
    """References are relative to the file that makes them. Heat's clients send exact keys instead."""
    strict: bool = False
    ignore: Sequence[str] = ()
    """Codes of warnings to leave out."""
    operator_environments: Sequence[str] = ()
    """The operator's global environments, which lie under the user's."""
    untold_defaults: Mapping[str, Value] = field(default_factory=dict)
    """Never stored: the `parameter_defaults` that a Heat masks, as unknowns. An environment's beat them."""
    mocks: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)
    """Never stored: what a test gives to resources, by their addresses or families. See `MOCKED`."""

    def bundle(self, limits: Limits) -> Bundle:
        return Bundle(self.files, limits, relative=self.relative)

    @classmethod
    def of_request(
        cls,
        template: str | Mapping[str, Value],
        *,
        template_name: str | None = None,
        files: Mapping[str, str] | None = None,
        environment: str | Mapping[str, Value] | None = None,
        environment_files: Sequence[str] | None = None,
        **options: Any,
    ) -> Self:
        """From the fields of a request to Heat's API. A `template_name` says that the files are originals."""
        files = dict(files or {})

        def add(name: str, content: str | Mapping[str, Value]) -> str:
            while name in files:
                name = f"_{name}"
            files[name] = content if isinstance(content, str) else json.dumps(content)
            return name

        if template_name:
            files.pop(template_name, None)
        root = add(template_name or "template.yaml", template)
        if not environment_files:
            environment_files = [add("environment.yaml", environment)] if environment else []
        elif (
            options.get("parameters")
            and not template_name
            and any(_sets_parameters(files.get(name, "")) for name in environment_files)
        ):
            # For its own clients, Heat merges environment files over a request's parameters.
            environment_files = [add(REQUEST, {"parameters": options.pop("parameters")}), *environment_files]
        return cls(files, root, list(environment_files), relative=bool(template_name), **options)


def learn_hidden(blueprint: Blueprint, bundle: Bundle, secrets: Secrets, names: Names | None = None) -> Names:
    """Learn what a blueprint gives to hidden parameters and secret properties, built or not."""
    from orchweb.engine.blueprint.secret_properties import secret_properties  # slow to import

    environments, parameters = (
        [*blueprint.environments, *blueprint.operator_environments],
        blueprint.parameters,
    )
    declared = secret_properties(bundle.files, parameters)
    return mask_hidden(bundle, blueprint.template, environments, secrets, names, parameters, declared)


def _sets_parameters(environment: str) -> bool:
    try:
        data = load("", environment, Limits())[0].data
    except ProblemError:
        return False
    return isinstance(data, dict) and bool(data.get("parameters"))
