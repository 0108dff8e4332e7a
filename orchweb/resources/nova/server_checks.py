"""What is sure to be refused in a server's definition, and what needs a newer Nova."""

from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud import compute_rules
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import reveal
from orchweb.resources import nova
from orchweb.resources.cloud_types.versions import Feature
from orchweb.resources.fields import given, known_texts, sure_refusals
from orchweb.resources.holdings import numbered
from orchweb.resources.nova import block_devices, interfaces
from orchweb.resources.resource import Resource

_LABEL = Feature("A server that can be found again after a crash", nova.SERVICE, "2.52", ("type",))
"""Its label is a tag, which an older Nova takes only once the server exists."""
NEW_USER_DATA = Feature("A rebuild with new user_data", nova.SERVICE, "2.57", ("properties", "user_data"))


def in_values(values: Mapping[str, Any]) -> Iterator[Problem]:
    yield from block_devices.mistakes(values)
    yield from interfaces.mistakes(values)
    yield from sure_refusals(compute_rules.in_name(values["name"]), "name")
    metadata = known_texts(values["metadata"])
    yield from sure_refusals(compute_rules.in_metadata(metadata, compute_rules.SERVER_KEY_MARKS), "metadata")
    if isinstance(values["tags"], list):
        yield from sure_refusals(compute_rules.in_tags(values["tags"]), "tags")
    for index, entry in numbered(values["networks"]):
        flaws = (flaw._replace(at=(index, "tag")) for flaw in compute_rules.in_tag(entry["tag"] or None))
        yield from sure_refusals(flaws, "networks")
    if given(values["admin_user"]):
        yield codes.CONSTRAINT(
            "admin_user has no effect, here or in Heat.",
            at=("properties", "admin_user"),
            hint="The server has its image's default user. Add others with `users` in a #cloud-config.",
        ).as_warning()


def in_own_metadata(server: Resource) -> Iterator[Problem]:
    """For the `metadata` beside the properties, which the server's agent is given."""
    has_key = isinstance(metadata := reveal(server.metadata), dict) and "deployments" in metadata
    if has_key and server["user_data_format"] == "SOFTWARE_CONFIG":
        message = "With SOFTWARE_CONFIG, the key deployments of a server's metadata lists its deployments."
        yield codes.CONSTRAINT(
            message, at=("metadata", "deployments"), hint="Give your own key another name."
        )


def features(values: Mapping[str, Any]) -> Iterator[Feature]:
    yield _LABEL
    for index, device in numbered(values[block_devices.NEW]):
        if given(device["volume_type"]):
            at = ("properties", block_devices.NEW, index, "volume_type")
            yield Feature("The volume_type of a block device", nova.SERVICE, "2.67", at)


def keeping(volume_id: str, values: Mapping[str, Any]) -> Iterator[Feature]:
    for at, given_id in block_devices.given_volumes(values):
        if given_id == volume_id:
            place = ("properties", *at[:-1], "delete_on_termination")
            yield Feature("Keeping a volume despite delete_on_termination", nova.SERVICE, "2.85", place)
