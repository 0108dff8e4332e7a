"""Creates or updates a stack from files on this machine."""

from typing import Any

from msgspec import Struct

from orchweb.cli.client.api import ApiClient, StackClient
from orchweb.cli.client.consent import ask, with_consent
from orchweb.cli.client.destination import LOCAL
from orchweb.cli.client.progress import follow
from orchweb.cli.sources import LocalTree
from orchweb.cli.terminal import can_ask, plain
from orchweb.hot.diagnostics.report import Report


def request_fields(tree: LocalTree) -> dict[str, Any]:
    """The original texts, so that the server's diagnostics can point at their lines."""
    files = dict(tree.bundle.files)
    return {
        "template": files.pop(tree.template),
        "template_name": tree.template,
        "files": files,
        "environment_files": tree.environments,
    }


class DeployRequest(Struct, dict=True):
    client: ApiClient
    name: str
    fields: dict[str, Any]

    def __post_init__(self) -> None:
        self.existing = self.client.find(self.name)
        if self.existing:  # A PUT that names no tags would remove them.
            self.fields = {"tags": self.existing.tags} | self.fields

    def run(self, *, yes: bool, form: str) -> Report:
        if stack := self.existing:
            before = stack.latest_event()

            def start(confirmed: str | None) -> None:
                stack.call("PUT", body=self.fields | {"confirmed": confirmed})

            with_consent(f"Updating {plain(self.name)}", self.preview, start, yes=yes, form=form)
            return follow(stack, before)
        if (self.fields.get("cloud", LOCAL) != LOCAL or "imports" in self.fields) and can_ask() and not yes:
            ask(f"Creating {plain(self.name)}", self.preview())
        created = self.client.call("POST", "/stacks", self.fields | {"stack_name": self.name})
        return follow(StackClient(self.client, self.name, created["stack"]["id"]))

    def preview(self) -> dict[str, Any]:
        if self.existing:
            return dict(self.existing.call("PUT", "/preview", self.fields))
        return dict(self.client.call("POST", "/stacks/preview", self.fields | {"stack_name": self.name}))
