"""The canonical URLs of things, as Heat's `links` give them."""

from typing import TypedDict
from urllib.parse import quote
from uuid import UUID

from msgspec import Struct


class Link(TypedDict):
    href: str
    rel: str


def link(rel: str, href: str) -> Link:
    return {"href": href, "rel": rel}


class Urls(Struct, frozen=True):
    endpoint: str
    """Ends with the id of the project."""

    def stack(self, name: str, stack_id: UUID | str) -> str:
        return f"{self.endpoint}/stacks/{quote(name, safe='')}/{stack_id}"

    @staticmethod
    def resource(stack_url: str, name: str) -> str:
        return f"{stack_url}/resources/{quote(name, safe='')}"
