"""Takes a stack over, and releases it in Heat. The command calls Heat, so the server gets no credentials."""

import sys
import time
from collections.abc import Sequence
from typing import Any, NoReturn

import click
from msgspec import Struct

from orchweb.cli import heat
from orchweb.cli.client.api import ApiClient, StackClient
from orchweb.cli.client.destination import LOCAL, Destination
from orchweb.cli.client.outcome import conclude, reporting_refusals
from orchweb.cli.client.progress import INTERRUPTED, follow
from orchweb.cli.errors import CannotRunError
from orchweb.cli.formats import print_json, takeovers
from orchweb.cli.sources import LocalTree, Sources
from orchweb.cli.terminal import can_ask, counted, plain, show, tell
from orchweb.heat.takeover.holding import Holder, read_for_take_over
from orchweb.heat.takeover.release import Release, ReleaseRefusedError

PAUSE = 1.0
_UNTOUCHED = "Nothing was changed."
_RESUMABLE = "No resource has been lost, and the stack stays protected here. Run this again to go on."


class TakeOverCommand(Struct, frozen=True):
    os_cloud: str | None
    timeout: float
    dry_run: bool
    yes: bool
    form: str

    def take_over(
        self, heat_stack: str, template: str | None, environments: Sequence[str], given: dict[str, Any]
    ) -> NoReturn:
        sources = Sources()
        tree = LocalTree(sources, template, environments) if template else None
        with heat.calling(_UNTOUCHED):
            source = heat.connect(self.os_cloud, self.timeout)
            client = heat.server_beside(source.endpoint)
            tell(plain(f"Reading {heat_stack} from {source.endpoint}"), "")
            reading = read_for_take_over(source, heat_stack, sources.limits)
        name = given["stack_name"] or reading.root.name
        if (
            (stack := client.find(name))
            and (_owner(stack) or {}).get("heat_id") == reading.id
            and not self.dry_run
        ):
            self._finish(stack, stack.latest_event())
        body = {"reading": reading.to_json()} | {key: value for key, value in given.items() if value}
        if tree:
            body["checkout"] = heat.checkout_fields(heat.checkout(sources, tree, tree.blueprint(), reading))
        with reporting_refusals(self.form, tree), heat.refusing():
            planned = client.call("POST", "/takeovers/preview", body)
            lines = takeovers.plan(planned, name, str(Destination(planned["cloud"], is_rehearsal=False)))
            if self.dry_run:
                self._end([*lines, f"Dry run. {_UNTOUCHED}"], planned)
            tell(*lines)
            client.require_worker()
            if can_ask() and not self.yes:
                click.confirm("Take it over? Nothing changes in Heat or on the cloud.", abort=True, err=True)
            created = client.call("POST", "/takeovers", body | {"cloud": planned["cloud"]})["stack"]
        self._finish(StackClient(client, name, created["id"], cloud=planned["cloud"]))

    def _finish(self, stack: StackClient, after: str | None = None) -> NoReturn:
        report = follow(stack, after)
        if (owner := _owner(stack)) and not owner["is_adopted"]:
            _forget(stack)
            tell("", "The stack could not be taken over, and has been forgotten here. It is still Heat's.")
            if stack.cloud == LOCAL:
                tell("It was looked for on the local cloud, a simulation. Name its own with --cloud.")
            conclude(report, self.form)
        conclude(report, self.form, report.status)

    def give_back(self, name: str) -> NoReturn:
        """Heat may be gone, so it is not called. `OS_ENDPOINT` may still name it."""
        try:
            client = ApiClient.connect()
        except CannotRunError:
            client = ApiClient.local()
        stack = client.get(name)
        if (owner := _owner(stack)) is None:
            raise click.ClickException(plain(f"No Heat owns the resources of {stack.name}."))
        self._confirm(
            f"This forgets {stack.name} here, with its history. Its resources stay with {_named(owner)}."
        )
        with heat.refusing():
            _forget(stack)
        self._end([plain(f"Gave {stack.name} back to Heat.")], {"status": "GIVEN_BACK"})

    def release(self, name: str) -> NoReturn:
        with heat.calling(_UNTOUCHED):
            source = heat.connect(self.os_cloud, self.timeout)
        stack = heat.server_beside(source.endpoint).get(name)
        if (owner := _owner(stack)) is None:
            self._end([plain(f"No Heat owns the resources of {stack.name}.")], {"status": "RELEASED"})
        if not owner["is_adopted"] or owner["awaited"]:
            why = "is being released by the server" if owner["awaited"] else "has not been taken over in full"
            raise click.ClickException(plain(f"{stack.name} {why}. {_UNTOUCHED}"))

        def note_deleting(is_deleting: bool) -> None:
            if not self.dry_run:
                with heat.refusing():
                    stack.call("PATCH", "/heat_owner", {"is_deleting": is_deleting})

        holder = Holder(*(owner[name] for name in Holder.__struct_fields__))
        release = Release(source, holder, Sources().limits, note_deleting)
        with heat.calling(_UNTOUCHED, ReleaseRefusedError):
            count = release.rehearse()
        if count is None:
            doubt = " No release did that, so the resources may be gone too. Run `orchweb check`."
            tell(plain(f"Heat has deleted {_named(owner)}, or is at it.{doubt * (not owner['is_deleting'])}"))
            self._stop_if_dry()
        else:
            what = counted(count, "resource") if count else "every resource"
            self._confirm(
                f"This updates {_named(owner)} to give {what} the policy Retain, verifies that, and "
                "then deletes that stack. The resources stay as they are. It cannot be undone."
            )
        _drive(release)
        with heat.refusing():
            stack.call("DELETE", "/heat_owner")
        self._end(
            [plain(f"Heat has let go. Only orchweb owns the resources of {stack.name} now.")],
            {"status": "RELEASED"},
        )

    def _confirm(self, consequence: str) -> None:
        tell(plain(consequence))
        self._stop_if_dry()
        if self.yes:
            return
        if not can_ask():
            raise click.ClickException(f"{_UNTOUCHED} If that is meant, run it again with --yes.")
        click.confirm("Go on?", abort=True, err=True)

    def _stop_if_dry(self) -> None:
        if self.dry_run:
            self._end([f"Dry run. {_UNTOUCHED}"], {"status": "VALID"})

    def _end(self, lines: Sequence[str], data: dict[str, Any]) -> NoReturn:
        if self.form == "json":
            print_json({"diagnostics": []} | data)
        else:
            show(lines)
        sys.exit(0)


def _drive(release: Release) -> None:
    said = None
    try:
        with heat.calling(_RESUMABLE, ReleaseRefusedError):
            while awaited := release.step():
                if awaited != said:
                    tell(f"Waiting for {(said := awaited)}.")
                time.sleep(PAUSE)
    except KeyboardInterrupt:
        tell("", f"Stopped. {_RESUMABLE}")
        sys.exit(INTERRUPTED)


def _owner(stack: StackClient) -> dict[str, Any] | None:
    owner: dict[str, Any] | None = stack.call("GET", "/heat_owner")["heat_owner"]
    return owner


def _named(owner: dict[str, Any]) -> str:
    return f"the stack {owner['heat_name']} at {owner['origin']}"


def _forget(stack: StackClient) -> None:
    stack.call("DELETE", "/abandon")
    while stack.report().status.endswith("IN_PROGRESS") and stack.client.confirmed().has_worker:
        time.sleep(PAUSE / 10)
