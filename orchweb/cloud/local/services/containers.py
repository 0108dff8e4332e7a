"""Swift's containers. They are kept, and hold nothing."""

import re

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager
from orchweb.cloud.protocol import CloudError, CloudObject, Fields

LONGEST_VALUE = 256


class Containers(Manager):
    kind = kinds.CONTAINER
    defaults = {"owner": "", "headers": {}}

    def build(self, body: CloudObject) -> None:
        _check(body["headers"])
        body["id"] = body["name"]

    def update(self, body: CloudObject, fields: Fields) -> None:
        _check(fields["headers"])
        super().update(body, {"headers": body["headers"] | fields["headers"]})

    def empty(self, body: CloudObject, fields: Fields) -> CloudObject:
        return {"deleted": 0}

    def show(self, body: CloudObject) -> CloudObject:
        headers = {name: value for name, value in body["headers"].items() if value}
        usage = {"x-container-object-count": "0", "x-container-bytes-used": "0"}
        account_url = f"https://object-store.invalid/v1/AUTH_{self.records.project}"
        return body | {"headers": headers | usage, "account_url": account_url}


def _check(headers: Fields) -> None:
    if re.search(r"(?:^|,)\s*\.r\w*\s*:", headers.get("x-container-write", "")):
        raise CloudError("Referrers are not allowed in X-Container-Write.")
    if any(len(value.encode()) > LONGEST_VALUE for name, value in headers.items() if "-meta-" in name):
        raise CloudError(f"A value of X-Container-Meta may have {LONGEST_VALUE} bytes.")
