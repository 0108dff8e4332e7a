"""What the local cloud offers without anyone creating it."""

from orchweb.cloud.protocol import CloudObject, Kind

# Any name of these kinds exists, and is its own id.
ASSUMED_KINDS = frozenset({Kind.IMAGE, Kind.KEY_PAIR})


def flavors() -> list[CloudObject]:
    return [
        {"id": "1", "name": "m1.tiny", "vcpus": 1, "ram": 512, "disk": 1},
        {"id": "2", "name": "m1.small", "vcpus": 1, "ram": 2048, "disk": 20},
        {"id": "3", "name": "m1.medium", "vcpus": 2, "ram": 4096, "disk": 40},
        {"id": "4", "name": "m1.large", "vcpus": 4, "ram": 8192, "disk": 80},
        {"id": "5", "name": "m1.xlarge", "vcpus": 8, "ram": 16384, "disk": 160},
    ]
