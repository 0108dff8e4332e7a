"""Swift, whose API is made of headers and bytes, in the shapes of the Cloud protocol.

A container has a `name`, which is its id, an `owner`, its `headers` and its `account_url`. A create or an
update may also give `account_headers`. An object has a `name`, a `body` and the `stamp` of its writing.
"""

import hmac
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from requests import RequestException, Response

from orchweb.cloud.openstack.client import OpenStackClient
from orchweb.cloud.openstack.labels import OWNER
from orchweb.cloud.protocol import (
    OBJECT_STORE,
    CloudAction,
    CloudError,
    CloudObject,
    ConflictError,
    Fields,
    NotFoundError,
    PassingError,
)
from orchweb.hot.limits import Limits

KEYS = ("x-account-meta-temp-url-key", "x-account-meta-temp-url-key-2")
EXPIRY = 2**31 - 61
"""Temporary URLs last as long as Heat's, so that the same one can always be worked out again."""
SETTLING_SECONDS = 1
BATCH = 200
_NEWEST = {"x-newest": "true"}


class ObjectStore:
    def __init__(self, client: OpenStackClient) -> None:
        self._client, self._keying = client, threading.Lock()

    def create(self, fields: Fields, parent: str) -> CloudObject:
        """Like Swift, this writes over whatever has the name."""
        name = fields["name"]
        if parent:
            self._send("PUT", _path(parent, name), data=fields["body"].encode())
        else:
            self._set_on_account(fields.get("account_headers", {}))
            self._send("PUT", _path(name), {**fields["headers"], OWNER: fields["owner"]})
        return {"id": name}

    def get(self, name: str, parent: str) -> CloudObject | None:
        with suppress(NotFoundError):
            return {"id": name, "name": name} | (
                self._object(parent, name) if parent else self._container(name)
            )
        return None

    def _container(self, name: str) -> CloudObject:
        headers = _headers(self._send("HEAD", _path(name), _NEWEST))
        account_url = self._client.endpoint(OBJECT_STORE)
        return {"owner": headers.pop(OWNER, ""), "headers": headers, "account_url": account_url}

    def _object(self, container: str, name: str) -> CloudObject:
        """Guests write these, so a body is cut off at the size of the largest value."""
        with closing(self._send("GET", _path(container, name), _NEWEST, stream=True)) as response:
            try:
                body = b"".join(islice(response.iter_content(2**16), Limits().value_bytes // 2**16))
            except RequestException:
                raise PassingError("The object store broke off its answer.") from None
        return {
            "body": body,
            "stamp": response.headers.get("x-timestamp") or response.headers.get("etag", ""),
        }

    def objects(self, parent: str, name: str | None) -> list[CloudObject]:
        """Of the objects in a container, only their names."""
        if name is not None:
            return list(filter(None, [self.get(name, parent)]))
        if parent:
            return [{"id": listed, "name": listed} for listed in self._names(_path(parent))]
        return list(filter(None, (self.get(listed, "") for listed in self._names(""))))

    def _names(self, path: str) -> Iterator[str]:
        marker = ""
        while True:
            try:
                response = self._send(
                    "GET", path, params={"format": "json", "limit": BATCH, "marker": marker}
                )
                names = [entry["name"] for entry in response.json()] if response.content else []
            except NotFoundError:
                return
            except (ValueError, LookupError, TypeError):
                raise CloudError("The object store answered with no list.") from None
            yield from names
            if len(names) < BATCH or marker == (marker := names[-1]):
                return

    def update(self, name: str, fields: Fields) -> None:
        """A header with an empty value is removed."""
        self._set_on_account(fields.get("account_headers", {}))
        self._send("POST", _path(name), fields["headers"])

    def delete(self, name: str, parent: str) -> None:
        with suppress(NotFoundError):
            self._send("DELETE", _path(parent, name) if parent else _path(name))

    def act(self, container: str, action: CloudAction, fields: Fields) -> CloudObject:
        if action is CloudAction.SIGN:
            return {"url": self._signed(container, fields["object"], fields["method"])}
        names = list(islice(self._names(_path(container)), BATCH))
        for name in names:
            self.delete(name, container)
        return {"deleted": len(names)}

    def _signed(self, container: str, name: str, method: str) -> str:
        """Swift signs the path from its version on. Some clouds have a prefix before that."""
        url = self._client.endpoint(OBJECT_STORE) + _path(container, name)
        path = unquote(urlsplit(url).path)
        text = f"{method}\n{EXPIRY}\n{path[max(path.find('/v1/'), 0) :]}"
        signature = hmac.new(self._key().encode(), text.encode(), "sha256").hexdigest()
        return f"{url}?temp_url_sig={signature}&temp_url_expires={EXPIRY}"

    def _key(self) -> str:
        if not (keys := self._keys()):
            with self._keying:
                if not self._keys():
                    self._send("POST", "", {KEYS[0]: secrets.token_hex(32)})
                    time.sleep(SETTLING_SECONDS)  # Of workers that set one at once, all use the last.
                keys = self._keys()
        if not keys:
            raise CloudError("The object store keeps no key for temporary URLs for these credentials.")
        return next(iter(keys.values()))

    def _keys(self) -> dict[str, str]:
        headers = _headers(self._send("HEAD", "", _NEWEST))
        return {name: headers[name] for name in KEYS if headers.get(name)}

    def _set_on_account(self, headers: Fields) -> None:
        if not headers:
            return
        with self._keying:
            if any(headers.get(name, key) != key for name, key in self._keys().items()):
                raise ConflictError(
                    "The account has another temporary URL key, and replacing it would void every URL "
                    "that it has signed. Set Temp-URL-Key in X-Container-Meta instead."
                )
            self._send("POST", "", headers)

    def _send(self, method: str, path: str, headers: Fields | None = None, **options: Any) -> Response:
        """Swift takes UTF-8 in headers, and Python's client sends Latin-1."""
        sent = {name: value.encode().decode("latin-1") for name, value in (headers or {}).items()}
        url = self._client.endpoint(OBJECT_STORE) + path
        return self._client.send(OBJECT_STORE, method, url, headers=sent, **options)


def _headers(response: Response) -> dict[str, str]:
    return {
        name.lower(): value.encode("latin-1").decode(errors="replace")
        for name, value in response.headers.items()
    }


def _path(container: str, name: str | None = None) -> str:
    """No name may lead to another URL, as one with `..` in it would."""
    if "/" in container or {container, name} & {"", ".", ".."}:
        raise CloudError(f"No URL can name {'that object in ' if name else ''}the container {container!r}.")
    path = f"/{quote(container, safe='')}"
    if name is None:
        return path
    return f"{path}/{quote(name, safe='' if {'', '.', '..'} & set(name.split('/')) else '/')}"
