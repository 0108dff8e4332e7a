"""Someone who sends requests, none of which leaves a trace."""

import re
from copy import deepcopy
from dataclasses import dataclass

from django.db import connection, transaction
from django.test import Client

from orchweb.accounts.models import Token
from orchweb.monitoring.metrics import REQUESTS

_WRITE = re.compile(r'\s*(?:INSERT (?:OR \w+ )?INTO|UPDATE|DELETE FROM) "(\w+)"')


@dataclass(frozen=True)
class Answer:
    status: int
    text: str
    """The headers, and then the body."""
    location: str
    written: set[str]
    """The tables that the request wrote to, but for that of sessions."""


class Visitor:
    """A user has both a session and a token, so each route finds the one that it takes."""

    def __init__(self, member=None, *, token=True, **options):
        self.member = member
        self._client = Client(raise_request_exception=False, **options)
        self._headers = {"Accept": "text/html,*/*"}
        if member:
            self._client.force_login(member.user)
            if token:
                self._headers["X-Auth-Token"] = Token.objects.issue(member, "visit")[1]

    def set_cookie(self, name, value):
        self._client.cookies[name] = value

    def send(self, method, path, body="{}", **headers):
        written, cookies = set(), deepcopy(self._client.cookies)

        def note(execute, sql, *rest):
            written.update(match.groups() if (match := _WRITE.match(sql)) else ())
            return execute(sql, *rest)

        REQUESTS.clear()  # After thousands of requests of every kind, /metrics would be slow to write.
        body = "" if method in ("GET", "HEAD") else body
        with transaction.atomic(), connection.execute_wrapper(note):
            response = self._client.generic(
                method, path, body, "application/json", headers=self._headers | headers
            )
            transaction.set_rollback(True)
        self._client.cookies = cookies
        text = f"{response.headers}\n{response.getvalue().decode(errors='replace')}"
        return Answer(response.status_code, text, response.get("Location", ""), written - {"django_session"})
