"""Objects in Swift through which orchweb and a guest talk, so that neither has to reach the other."""

import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self
from urllib.parse import parse_qs, urlsplit

from orchweb.cloud.protocol import Cloud, CloudAction, ConflictError, NotFoundError, PassingError
from orchweb.hot import codes
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import parse_json
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Secret, Value, measure
from orchweb.resources.resource import Context, Resource, now
from orchweb.resources.swift import CONTAINER, OBJECT

MAILBOX = "mailbox"
"""In `data`: where a resource takes its signals. It is stored before the mailbox is made."""
PLACEHOLDER = "in progress"
POLLS = (5, 15)
"""Seconds between two looks for a signal: in the first two minutes, and after."""
_OWNER = "mailboxes"


class Mailbox(NamedTuple):
    container: str
    name: str
    keeps_all: bool = False
    """A write sets the earlier one aside, in a container that holds nothing else."""

    @classmethod
    def of(cls, resource: Resource) -> Self | None:
        return cls(*resource.data[MAILBOX]) if MAILBOX in resource.data else None

    def url(self, cloud: Cloud, method: str) -> str:
        fields = {"object": self.name, "method": method}
        return str(cloud.act(CONTAINER, self.container, CloudAction.SIGN, fields)["url"])

    def write(self, cloud: Cloud, body: str) -> None:
        headers = {"x-versions-location": self.container} if self.keeps_all else {}
        for _ in range(3):  # Whoever leaves the container empty deletes it.
            with suppress(NotFoundError):
                cloud.create(OBJECT, {"name": self.name, "body": body}, "", parent=self.container)
                return
            cloud.create(CONTAINER, {"name": self.container, "owner": _OWNER, "headers": headers}, "")
        raise PassingError("The object store does not show the container that it has made.")

    def open(self, cloud: Cloud) -> str:
        self.write(cloud, PLACEHOLDER)
        return self.url(cloud, "PUT")

    def read(self, cloud: Cloud, seen: Collection[str] = ()) -> dict[str, bytes]:
        """What has been written, by its time, oldest first. What is set aside is named by that time."""
        found = [cloud.get(OBJECT, self.name, parent=self.container)]
        for listed in cloud.objects(OBJECT, parent=self.container) if self.keeps_all else ():
            if (stamp := _time(listed["name"].partition("/")[2])) and stamp not in seen:
                aside = cloud.get(OBJECT, listed["name"], parent=self.container)
                found.append(aside and aside | {"stamp": stamp})
        return dict(sorted((_time(entry["stamp"]), entry["body"]) for entry in found if entry))

    def close(self, cloud: Cloud, *, is_heats: bool = False) -> None:
        """A container goes too, if it was made for mailboxes, here or by Heat, and is now empty."""
        if (container := cloud.get(CONTAINER, self.container)) is None:
            return
        for _ in range(100 if self.keeps_all else 0):
            if not cloud.act(CONTAINER, self.container, CloudAction.EMPTY)["deleted"]:
                break
        cloud.delete(OBJECT, self.name, parent=self.container)
        if is_heats or container["owner"] == _OWNER:
            with suppress(ConflictError):
                cloud.delete(CONTAINER, self.container)


def open_for(resource: Resource, context: Context, mailbox: Mailbox) -> Secret:
    """Give a resource a mailbox in the place of any other, and return the URL to PUT a signal to."""
    if Mailbox.of(resource) != mailbox:
        close_for(resource, context)
        resource.data[MAILBOX] = list(mailbox)
    return as_secret(resource.answer(("open", mailbox), partial(mailbox.open, context.cloud)), context)


def as_secret(url: str, context: Context) -> Secret:
    """The signature is masked alone too: a shell cuts a URL at its &, and an agent logs it with no host."""
    context.secrets.add([url, parse_qs(urlsplit(url).query)["temp_url_sig"]])
    return Secret(url)


def close_for(resource: Resource, context: Context) -> None:
    if mailbox := Mailbox.of(resource):
        resource.answer(("close", mailbox), partial(mailbox.close, context.cloud))
        del resource.data[MAILBOX]


def letters(
    waiter: Resource, context: Context, mailbox: Mailbox, seen: Collection[str] = ()
) -> dict[str, bytes]:
    """A passing fault is no news, since the next look is soon."""
    with suppress(PassingError):
        return waiter.answer(("read", mailbox), partial(mailbox.read, context.cloud, set(seen)))
    return {}


def is_signal(body: bytes) -> bool:
    return body != PLACEHOLDER.encode()


def payload_of(body: bytes) -> Value:
    with suppress(ValueError, RecursionError):
        if measure(payload := parse_json(body.decode().strip() or "{}")).depth <= Limits().yaml_depth:
            return payload
    message = "What was written to the temporary URL is not JSON, or is too large or too deep."
    raise ProblemError(codes.RESOURCE_FAILED(message))


def until_next_look(waiter: Resource) -> float:
    """All waits look at the same moments, so that the worker is free between them."""
    period = POLLS[(now() - waiter.started_at).total_seconds() > 120]
    return period - time.time() % period


def _time(stamp: str) -> str:
    """Swift spells a time with more after it in some places than in others."""
    return stamp.partition("_")[0]
