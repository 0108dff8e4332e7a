"""The REST API, as the commands use it."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self
from urllib.parse import quote, urlencode
from uuid import UUID

from msgspec import Struct

from orchweb.cli.client.transport import FAILURES, Reply, transport_to
from orchweb.cli.data_folder import read_record, server_address
from orchweb.cli.errors import CannotRunError
from orchweb.cli.server import load_django
from orchweb.hot.diagnostics.report import Diagnostic, Report

EVERY_LEVEL = 1000


class ApiRefusalError(CannotRunError):
    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = (), plan: Any = None) -> None:
        """`plan` is given if the server refused for want of its confirmation."""
        super().__init__(message)
        self.diagnostics, self.plan = list(diagnostics), plan


class ApiClient:
    def __init__(self, endpoint: str, token: str, *, is_local: bool = False) -> None:
        self.endpoint, self.token = endpoint.rstrip("/"), token
        self._transport = transport_to(endpoint, is_local=is_local)
        self.has_worker = False

    @classmethod
    def connect(cls) -> Self:
        """To the server that the environment names, or else to the local one."""
        endpoint, token = os.environ.get("OS_ENDPOINT"), os.environ.get("OS_TOKEN", "").strip()
        if endpoint and token:
            if not (token.isascii() and token.isprintable()):
                raise CannotRunError("OS_TOKEN holds characters that no token has.")
            return cls(endpoint, token).confirmed()
        if endpoint or token:
            raise CannotRunError("Set both OS_ENDPOINT and OS_TOKEN, or neither to use the local server.")
        return cls.local()

    @classmethod
    def local(cls) -> Self:
        url = server_address().url
        try:
            return cls._local(url, read_record("token"))
        except (KeyError, ApiRefusalError):
            load_django()
            from orchweb.cli.server.credentials import owner_token

            return cls._local(url, owner_token())

    @classmethod
    def _local(cls, url: str, owner: dict[str, str]) -> Self:
        return cls(f"{url}/v1/{owner['project']}", owner["token"], is_local=True).confirmed()

    def confirmed(self) -> Self:
        """Heat would ignore the fields that it does not know, and build something else."""
        info = self.call("GET", "/build_info")
        if not isinstance(info, dict) or "orchweb" not in info:
            raise CannotRunError(f"{self.endpoint} is not an orchweb server. Check OS_ENDPOINT.")
        self.has_worker = info["orchweb"]["worker"]
        return self

    def require_worker(self) -> None:
        if not self.has_worker:
            raise CannotRunError(
                f"No worker is alive at {self.endpoint}, so nothing would happen. `orchweb serve` runs one."
            )

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        content = self.send(method, path, body, **query)
        try:
            return json.loads(content)
        except ValueError:
            return None

    def send(self, method: str, path: str, body: Any = None, **query: Any) -> bytes:
        """What is None is left out of the `query`."""
        given = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
        url = self.endpoint + path + (given and f"?{given}")
        headers = {"X-Auth-Token": self.token, "Accept": "application/json"}
        headers |= {} if body is None else {"Content-Type": "application/json"}
        try:
            reply = self._transport(method, url, headers, None if body is None else json.dumps(body).encode())
        except FAILURES as error:
            raise CannotRunError(f"Cannot reach {self.endpoint}: {_root_cause(error)}") from error
        if reply.status >= 300:
            raise self._refusal(url, reply)
        return reply.content

    def _refusal(self, url: str, reply: Reply) -> ApiRefusalError:
        if reply.status == 401:
            hint = 'Get a new one with: eval "$(orchweb env)"'
            return ApiRefusalError(f"{self.endpoint} refused the token. {hint}")
        try:
            body = json.loads(reply.content)
            diagnostics = list(map(Diagnostic.from_json, body.get("diagnostics") or ()))
            return ApiRefusalError(str(body["error"]["message"]), diagnostics, body.get("plan"))
        except (AttributeError, KeyError, TypeError, ValueError):
            return ApiRefusalError(f"{url} answered {reply.status} {reply.reason}.")

    def stacks(self, **filters: object) -> list[dict[str, Any]]:
        return list(self.call("GET", "/stacks", **filters)["stacks"])

    def find(self, name: str) -> "StackClient | None":
        """By a filter, since the path `/stacks/NAME` means something else for names such as `detail`."""
        found = (row for row in self.stacks(name=name, show_hidden=True) if row["stack_name"] == name)
        return next(
            (StackClient(self, name, row["id"], row["tags"], row["cloud"], row["rehearse"]) for row in found),
            None,
        )

    def get(self, name_or_id: str) -> "StackClient":
        if stack := self.find(name_or_id):
            return stack
        with suppress(ValueError):
            for row in self.stacks(id=UUID(name_or_id), show_hidden=True, show_deleted=True):
                return StackClient(self, row["stack_name"], row["id"], row["tags"])
        copies = [row for row in self.stacks() if row["stack_name"].startswith(f"{name_or_id}@")]
        if len(copies) == 1:  # The copy of a stack in another Heat has that Heat's host in its name.
            return StackClient(self, copies[0]["stack_name"], copies[0]["id"])
        raise CannotRunError(f"There is no stack {name_or_id}. `orchweb list` shows those that there are.")


class StackClient(Struct, frozen=True):
    client: ApiClient
    name: str
    id: str
    tags: Sequence[str] = ()
    cloud: str = ""
    is_rehearsal: bool = False

    @property
    def path(self) -> str:
        return f"/stacks/{quote(self.name, safe='')}/{self.id}"

    def call(self, method: str, path: str = "", body: Any = None, **query: Any) -> Any:
        return self.client.call(method, self.path + path, body, **query)

    def report(self) -> Report:
        return Report.from_json(self.call("GET", "/diagnosis"))

    def is_running(self) -> bool:
        return str(self.call("GET", resolve_outputs=False)["stack"]["stack_status"]).endswith("IN_PROGRESS")

    def events(self, **query: object) -> list[dict[str, Any]]:
        return list(self.call("GET", "/events", nested_depth=EVERY_LEVEL, **query)["events"])

    def waits(self) -> list[dict[str, Any]]:
        running = self.call("GET", "/resources", nested_depth=EVERY_LEVEL, status="IN_PROGRESS")["resources"]
        return [resource["wait"] for resource in running if "wait" in resource]

    def cancelled_by(self) -> str | None:
        """Who cancelled the stack's last change, whether or not that was then rolled back."""
        operations = self.call("GET", "/operations", limit=20)["operations"]
        aftermath = ("ROLLBACK", "CHECK", "SNAPSHOT", "SIGNAL")
        changes = (operation for operation in operations if operation["action"] not in aftermath)
        return next((change.get("cancelled_by") for change in changes), None)

    def latest_event(self) -> str | None:
        return next((str(event["id"]) for event in self.events(sort_dir="desc", limit=1)), None)


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(getattr(error, "strerror", None) or error)
