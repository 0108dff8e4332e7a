"""The canonical URLs of things, as Heat's `links` give them."""

from dataclasses import dataclass
from typing import TypedDict
from urllib.parse import quote
from uuid import UUID


class Link(TypedDict):
    href: str
    rel: str


def link(rel: str, href: str) -> Link:
    return {"href": href, "rel": rel}


@dataclass(frozen=True)
class Urls:
    endpoint: str
    """Ends with the id of the project."""

    def stack(self, name: str, stack_id: UUID | str) -> str:
        return f"{self.endpoint}/stacks/{quote(name, safe='')}/{stack_id}"

    @staticmethod
    def resource(stack_url: str, name: str) -> str:
        return f"{stack_url}/resources/{quote(name, safe='')}"
