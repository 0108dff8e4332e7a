"""Where guests reach orchweb, and the form in which they are told so."""

from uuid import UUID

from orchweb.hot.values import Secret, Value
from orchweb.resources.software import REGION

SIGNAL_PATH = "signal"
POLL_PATH = "cfn/v1/"
IDENTITY_PATH = "identity/v3"
GUEST_API_PATH = "guest/v1"
GUEST_PROJECT = "guests"
"""The project that guests sign in to. No such project is stored."""
GUEST_PREFIX = "guest:"
"""A guest's user id is this and its resource's id. No user's name can hold a colon."""


def access_for(resource_id: UUID, url: str, secret_key: str, password: str) -> dict[str, Value]:
    """In the agents' terms. `url` is orchweb's."""
    return {
        "metadata_url": f"{url}/{POLL_PATH}",
        "access_key_id": resource_id.hex,
        "secret_access_key": Secret(secret_key),
        "auth_url": f"{url}/{IDENTITY_PATH}",
        **dict.fromkeys(("user_id", "username"), f"{GUEST_PREFIX}{resource_id.hex}"),
        "password": Secret(password),
        "project_id": GUEST_PROJECT,
        "region_name": REGION,
    }
