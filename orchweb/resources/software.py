"""Software configs and deployments: records that the API and guests share with the resource types."""

from typing import Any, Protocol
from uuid import UUID, uuid4

from msgspec import Struct, field

from orchweb.hot.values import Value, opened

SCRIPT_OUTPUTS = ("deploy_stdout", "deploy_stderr", "deploy_status_code")
UNGROUPED = "Heat::Ungrouped"
COMPONENT = "component"
"""The group of a config that holds one for each action."""
CONFIG_TRANSPORTS = ("POLL_SERVER_CFN", "POLL_SERVER_HEAT", "POLL_TEMP_URL", "ZAQAR_MESSAGE")
"""The ways in which Heat lets a server fetch its deployments. The first is the default."""
TEMP_URL_POLL, TEMP_URL_SIGNAL = "POLL_TEMP_URL", "TEMP_URL_SIGNAL"
POLL_URL = "poll_url"
"""In a server's `data`: the temporary URL that its agent is to fetch."""
MAILBOXES = "mailboxes"
"""In a server's `data`: each container and object that its agent has been told to fetch."""
SIGNAL_TRANSPORTS = ("CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL", "ZAQAR_SIGNAL")
"""The ways in which Heat lets a server answer."""
COLLECTORS = ("cfn", "heat", "request", "zaqar")
"""What os-collect-config calls those four ways of fetching. Each has a section in its settings."""
REGION = "RegionOne"
"""The one region in the catalogue that clients get when they sign in."""
SIGN_IN_KEYS = ("auth_url", "username", "user_id", "password", "project_id", "region_name")
"""What a guest needs to get a token, for HEAT_SIGNAL."""


def own_agent_settings(metadata: Value) -> dict[str, Value]:
    """What the author of a server's metadata set for os-collect-config, with any secret marks."""
    entries = opened(metadata)
    settings = opened(entries.get("os-collect-config")) if isinstance(entries, dict) else None
    return settings if isinstance(settings, dict) else {}


class Config(Struct):
    name: Value
    group: Value
    config: Value
    inputs: list[dict[str, Value]] = field(default_factory=list)
    outputs: list[dict[str, Value]] = field(default_factory=list)
    options: Value = None
    id: UUID = field(default_factory=uuid4)


class Deployment(Struct):
    """A config, with its inputs filled in, that waits for a server to apply it and signal back."""

    resource_id: UUID
    server_id: str
    config_id: UUID
    action: str
    status: str
    status_reason: str
    input_values: Value = None
    output_values: dict[str, Any] | None = None
    id: UUID = field(default_factory=uuid4)


class SoftwareRecords(Protocol):
    """One project's records. Writes are committed together with the resource that made them."""

    def config(self, config_id: str | UUID) -> Config | None: ...

    def deployment(self, deployment_id: str | UUID) -> Deployment | None: ...

    def save(self, record: Config | Deployment) -> None: ...

    def discard(self, record: Config | Deployment) -> None: ...

    def publish(self, server_id: str) -> None:
        """Write a server's committed metadata to Swift, if it polls there. It blocks, and is for a thread."""
