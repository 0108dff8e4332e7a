"""Makes objects through the protocol alone, waits for them, and takes them away again."""

import time
from uuid import uuid4

from tests.cloud import kinds

PATIENCE = 240
"""The real services share two cores with the tests. It only bounds a test that is already failing."""


def until(condition):
    """The pauses grow, since the local cloud is quick and the real one must not be flooded."""
    deadline, pause = time.monotonic() + PATIENCE, 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause := min(2 * pause, 0.3))
    return result


class Tenant:
    def __init__(self, cloud):
        self.cloud, self._made = cloud, []

    def make(self, kind, token=None, parent="", **fields):
        return self.create(kind, fields, token, parent)["id"]

    def create(self, kind, fields, token=None, parent=""):
        made = self.cloud.create(kind, fields, token or uuid4().hex, parent=parent)
        self._made.append((kind, made["id"], parent))
        return made

    def wait(self, kind, object_id, **wanted):
        def matching():
            found = self.cloud.get(kind, object_id)
            return all(found.get(key) == value for key, value in wanted.items()) and found

        return until(matching)

    def remove(self, kind, object_id, parent=""):
        self.cloud.delete(kind, object_id, parent=parent)
        until(lambda: self.cloud.get(kind, object_id, parent=parent) is None)

    def clean_up(self):
        for made in reversed(self._made):
            self.remove(*made)

    def network(self):
        """The ids of a new network and of its subnet."""
        network = self.make(kinds.NETWORK)
        return network, self.make(kinds.SUBNET, network_id=network, ip_version=4, cidr="192.168.7.0/24")

    def server(self, token=None, **fields):
        resolve = self.cloud.resolve
        usual = {
            "name": "vm",
            "flavorRef": resolve(kinds.FLAVOR, "m1.tiny"),
            "imageRef": resolve(kinds.IMAGE, "cirros"),
            "networks": [{"uuid": resolve(kinds.NETWORK, "private")}],
        }
        return self.make(kinds.SERVER, token, **usual | fields)
