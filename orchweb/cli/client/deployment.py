"""Creates or updates a stack from files on this machine."""

from dataclasses import dataclass
from typing import Any

import click

from orchweb.cli.client.api import Client, RemoteStack
from orchweb.cli.client.progress import follow
from orchweb.cli.formats import changes, print_json, text
from orchweb.cli.sources import LocalTree
from orchweb.cli.terminal import plain, show, tell
from orchweb.hot.diagnostics import Diagnostic, Report


def request_fields(tree: LocalTree) -> dict[str, Any]:
    """The original texts, so that the server's diagnostics can point at their lines."""
    files = dict(tree.bundle.files)
    return {
        "template": files.pop(tree.template),
        "template_name": tree.template,
        "files": files,
        "environment_files": tree.environments,
    }


@dataclass
class Deployment:
    client: Client
    name: str
    fields: dict[str, Any]

    def __post_init__(self) -> None:
        self.existing = self.client.find(self.name)
        if self.existing:  # A PUT that names no tags would remove them.
            self.fields = {"tags": self.existing.tags} | self.fields

    def print_plan(self, form: str) -> None:
        preview = self._preview()
        report = Report("VALID", [Diagnostic.from_json(one) for one in preview.get("diagnostics", ())])
        if form == "json":
            print_json(report.to_json() | {"changes": preview["changes"]})
            return
        for warning in report.diagnostics:
            show([*text.diagnostic(warning), ""])
        show(changes.plan(preview["changes"]))

    def confirm_losses(self) -> None:
        if self.existing and (losses := changes.destructive(self._preview()["changes"])):
            tell(f"Updating {plain(self.name)} replaces or deletes:", "")
            tell(*(line for change in losses for line in changes.described(change)), "")
            click.confirm("Go on?", abort=True, err=True)

    def run(self) -> Report:
        if stack := self.existing:
            before = stack.latest_event()
            stack.call("PUT", body=self.fields)
            return follow(stack, before)
        created = self.client.call("POST", "/stacks", self.fields | {"stack_name": self.name})
        return follow(RemoteStack(self.client, self.name, created["stack"]["id"]))

    def _preview(self) -> dict[str, Any]:
        if self.existing:
            return dict(self.existing.call("PUT", "/preview", self.fields))
        return dict(self.client.call("POST", "/stacks/preview", self.fields | {"stack_name": self.name}))
