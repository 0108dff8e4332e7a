"""A deployment's script, and what it printed."""

from functools import lru_cache
from typing import Self

from msgspec import Struct

from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value, opened, reveal
from orchweb.resources.software import SCRIPT_OUTPUTS
from orchweb.stacks import reports
from orchweb.stacks.models import Resource, SoftwareConfig, SoftwareDeployment, Stack
from orchweb.web.display.excerpts import Excerpt, excerpt
from orchweb.web.display.streams import Stream
from orchweb.web.display.values import ValueFormatter, ValueLine

STREAMS = ("deploy_stderr", "deploy_stdout", "console_log")


class ScriptText(Struct, frozen=True):
    excerpt: Excerpt
    inputs: list[ValueLine]
    is_hidden: bool
    """A secret was put into the script itself."""

    @property
    def has_secrets(self) -> bool:
        return self.is_hidden or any(entry.is_secret for entry in self.inputs)


class ShownScript(Struct, frozen=True):
    resource: Resource
    deployment: SoftwareDeployment | None
    """A stack that was read from another Heat may have only the resource."""
    answer: dict[str, Value]
    secrets: Secrets

    @classmethod
    def of(cls, resource: Resource, secrets: Secrets) -> Self | None:
        deployments = SoftwareDeployment.objects.filter(root_id=resource.root_id, resource_id=resource.pk)
        if deployment := deployments.first():
            return cls(resource, deployment, reveal(deployment.output_values) or {}, secrets)
        attributes = reveal(resource.attributes)
        if any(isinstance(attributes.get(name), str) for name in SCRIPT_OUTPUTS):
            return cls(resource, None, attributes, secrets)
        return None

    @property
    def exit_code(self) -> str:
        code = self.answer.get("deploy_status_code")
        return "" if code is None else self.secrets.mask(str(code))[:100]

    @property
    def streams(self) -> list[Stream]:
        texts = {name: str(self.answer.get(name) or "") for name in STREAMS[:2]} if self.answer else {}
        return [Stream(name, self.resource.address, text, self.secrets) for name, text in texts.items()]

    def text(self, formatter: ValueFormatter) -> ScriptText:
        config = self._config()
        entry = formatter.entry("", config.get("config") or "")
        lines = entry.pieces[0][0].removesuffix("\n").split("\n")
        suffix = "py" if "python" in lines[0] else "sh" if reveal(config.get("group")) == "script" else "yaml"
        inputs = formatter.entries(opened(config["inputs"]) or {})
        return ScriptText(excerpt(f"script.{suffix}", None, lines, 1, False), inputs, entry.is_secret)

    def _config(self) -> dict[str, Value]:
        """The config's `group`, `config` and `inputs`, as the server got them if that is known."""
        if self.deployment and (sent := SoftwareConfig.objects.filter(pk=self.deployment.config_id).first()):
            inputs = {reveal(entry["name"]): entry.get("value") for entry in map(opened, opened(sent.inputs))}
            return {"group": sent.group, "config": sent.config, "inputs": inputs}
        properties = opened(self.resource.properties)
        named = str(reveal(properties.get("config")))
        source = Resource.objects.filter(root_id=self.resource.root_id, physical_id=named).first()
        return (opened(source.properties) if source else {}) | {"inputs": properties.get("input_values")}


def streams_in(diagnostic: Diagnostic, secrets: Secrets) -> list[Stream]:
    """A diagnostic keeps only the end of each stream."""
    texts = {name: getattr(diagnostic, name) for name in STREAMS}
    address = diagnostic.resource or ""
    return [Stream(name, address, text, secrets) for name, text in texts.items() if text is not None]


@lru_cache(maxsize=2)  # Each key of a search asks again, and there may be megabytes to mask.
def streams_at(stack: Stack, version: int, address: str) -> dict[str, Stream]:
    """A resource's streams, by name. A cause keeps those of a failure, even after a rollback."""
    secrets = reports.secrets_of(stack)
    resource = stack.all_resources.filter(address=address).order_by("retired").first()
    script = resource and ShownScript.of(resource, secrets)
    found = {stream.name: stream for stream in script.streams} if script else {}
    is_current = bool(script and script.resource.status == "FAILED")
    for cause in reports.occurrences(stack):
        if cause.resource == address and (cause.is_error or cause.console_log):
            kept = {stream.name: stream for stream in streams_in(cause, secrets)}
            found = kept | found if is_current else found | kept
    return found
