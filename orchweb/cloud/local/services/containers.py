"""Swift's containers. They are kept, and hold nothing."""

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager
from orchweb.cloud.protocol import CloudObject, Fields


class Containers(Manager):
    kind = kinds.CONTAINER
    defaults = {"owner": "", "headers": {}}

    def build(self, body: CloudObject) -> None:
        body["id"] = body["name"]

    def update(self, body: CloudObject, fields: Fields) -> None:
        super().update(body, {"headers": body["headers"] | fields["headers"]})

    def empty(self, body: CloudObject, fields: Fields) -> CloudObject:
        return {"deleted": 0}

    def show(self, body: CloudObject) -> CloudObject:
        headers = {name: value for name, value in body["headers"].items() if value}
        usage = {"x-container-object-count": "0", "x-container-bytes-used": "0"}
        account_url = f"https://object-store.invalid/v1/AUTH_{self.records.project}"
        return body | {"headers": headers | usage, "account_url": account_url}
