from orchweb.hot.values import Secret, Value, reveal
from orchweb.resources import fields
from orchweb.resources.base import Step
from orchweb.resources.heat.wait_condition import WaitCondition
from orchweb.resources.heat.wait_handles import SIGNAL_KEYS, Handle, id_of, with_defaults
from orchweb.resources.resource import Context, Resource


class SwiftSignalHandle(Handle):
    """A temporary URL in Swift that takes signals for a SwiftSignal. `get_resource` gives that secret URL.

    Each signal is a PUT, which may hold a JSON map with `status`, `reason`, `data` and `id`.
    """

    name = "OS::Heat::SwiftSignalHandle"
    attributes = {
        "curl_cli": "A command that signals success. Add `--data-binary` to say more.",
        "endpoint": "The secret URL to PUT to.",
        "token": "Empty, since the URL is enough.",
    }

    def uses_swift(self, resource: Resource) -> bool:
        return True

    def create(self, resource: Resource, context: Context) -> Step:
        url = resource.data["url"] = self.open(resource, context)
        resource.physical_id = id_of(url)
        resource.attributes = {
            "curl_cli": Secret(f"curl -i -X PUT '{reveal(url)}'"),
            "endpoint": url,
            "token": "",
        }
        return None

    def reference(self, resource: Resource) -> Value:
        return resource.data.get("url", resource.physical_id)

    def read_signal(self, payload: Value, number: int) -> dict[str, Value]:
        """Heat lets this handle's signals have further keys."""
        if isinstance(payload, dict):
            payload = {key: value for key, value in payload.items() if key in SIGNAL_KEYS}
        return with_defaults(payload, number)


class SwiftSignal(WaitCondition):
    """Waits until its SwiftSignalHandle has enough signals of success, and fails on a signal of failure."""

    name = "OS::Heat::SwiftSignal"
    handle_name = SwiftSignalHandle.name
    properties = {
        **WaitCondition.properties,
        "count": fields.integer("How many signals to wait for.", 1, 1000, default=1),
    }
