"""Reads one tenant's sign-in details from the text of a clouds.yaml.

The SDK's own loader is not used: it merges in the server's files and variables, follows `profile`
to other hosts, loads any authentication plug-in, and opens the files that the text names.
"""

from dataclasses import dataclass, field
from typing import Any, NoReturn
from urllib.parse import urlsplit

from orchweb import config
from orchweb.hot.diagnostics.spelling import listed, suggest
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError

HOSTS = "ORCHWEB_CLOUD_HOSTS"

_USER = ("username", "user_id", "user_domain_id", "user_domain_name")
_PASSWORD = ("password", "project_id", "project_name", "project_domain_id", "project_domain_name")
_APPLICATION = ("application_credential_secret", "application_credential_id", "application_credential_name")
_OLD_NAMES = {"tenant_id": "project_id", "tenant_name": "project_name"}
_AUTH_TYPES = {"password": False, "v3password": False, "v3applicationcredential": True}
"""Whether each signs in with an application credential."""


class AccountError(ValueError):
    """A clouds.yaml cannot be used. The text never quotes a secret."""


@dataclass(frozen=True)
class Account:
    auth_url: str
    sign_in: dict[str, str] = field(repr=False)
    """The arguments of Keystone's plug-in for a password or for an application credential."""
    region: str = ""
    interface: str = "public"
    verify: bool = True

    @property
    def is_application(self) -> bool:
        return _APPLICATION[0] in self.sign_in


def refusal(url: str) -> str | None:
    """Why the server may not call a URL, if it may not."""
    if config.allows_url(HOSTS, url):
        return None
    host = urlsplit(url).netloc.rpartition("@")[2]
    return f"This server may not call {host}. Its operator can allow that by adding it to {HOSTS}."


def read_account(text: str, entry: str = "", likely: str = "") -> tuple[str, Account]:
    entry, fields = choose_entry(text, entry, likely)
    return entry, _Entry(entry, fields).account()


def choose_entry(text: str, entry: str = "", likely: str = "") -> tuple[str, Any]:
    """The name and the fields of `entry`; else of `likely`, if the file has it; else of its only cloud."""
    try:
        data = load("clouds.yaml", text, Limits())[0].data
    except ProblemError as error:  # The parser's own words can quote the text.
        where = f", at line {source.range.line}" if (source := error.problems[0].source) else ""
        raise AccountError(f"The file is not valid YAML{where}.") from None
    clouds = data.get("clouds") if isinstance(data, dict) else None
    if not isinstance(clouds, dict) or not clouds:
        raise AccountError("The file has no clouds section, or nothing in it.")
    entry = entry or (likely if likely in clouds else "")
    if not entry and len(clouds) > 1:
        raise AccountError(f"The file has several clouds: {listed(clouds)}. Name the one to add.")
    entry = entry or next(iter(clouds))
    if entry not in clouds:
        raise AccountError(f"The file has no cloud named {entry}. {suggest(entry, clouds, 'clouds')}")
    return entry, clouds[entry]


class _Entry:
    def __init__(self, name: str, fields: Any) -> None:
        self._name = name
        if not isinstance(fields, dict) or not isinstance(fields.get("auth"), dict):
            self._refuse("auth", "is missing, or is not a map.")
        self._fields = _underscored(fields)
        self._auth = {_OLD_NAMES.get(key, key): value for key, value in _underscored(fields["auth"]).items()}

    def _refuse(self, key: str, problem: str) -> NoReturn:
        raise AccountError(f"clouds.{self._name}.{key} {problem}")

    def _text(self, key: str, value: Any) -> str:
        """YAML reads 0123 as 83, so a number cannot be turned back into what was typed."""
        if not isinstance(value, str | None):
            self._refuse(key, "must be text. Put it in quotes.")
        return value or ""

    def account(self) -> Account:
        fields = self._fields
        for key in ("cacert", "cert", "key"):
            if fields.get(key):
                hint = "To trust a private authority, the operator sets REQUESTS_CA_BUNDLE."
                self._refuse(key, f"names a file, and the server opens none for a cloud. {hint}")
        for key in (key for key in fields if key.endswith("endpoint_override")):
            self._refuse(key, "is not supported. Addresses come from the cloud's own catalogue.")
        interface = self._text("interface", fields.get("interface", fields.get("endpoint_type")))
        verify = fields.get("verify") is not False and fields.get("insecure") is not True
        return Account(self._url(), self._sign_in(), self._region(), interface or "public", verify)

    def _url(self) -> str:
        url = self._text("auth.auth_url", self._auth.get("auth_url")).strip().rstrip("/")
        if not is_plain_url(url):
            self._refuse("auth.auth_url", "must be the http or https address of Keystone.")
        return url if url.endswith("/v3") else f"{url.removesuffix('/v2.0')}/v3"

    def _region(self) -> str:
        regions = self._fields.get("regions")
        if self._fields.get("region_name") or not isinstance(regions, list) or not regions:
            return self._text("region_name", self._fields.get("region_name"))
        if len(regions) > 1:
            self._refuse("regions", "lists several. Choose one with region_name.")
        return self._text("regions", regions[0].get("name") if isinstance(regions[0], dict) else regions[0])

    def _sign_in(self) -> dict[str, str]:
        auth = self._auth
        application = _APPLICATION[0] in auth
        if chosen := self._text("auth_type", self._fields.get("auth_type")):
            if chosen not in _AUTH_TYPES:
                self._refuse("auth_type", f"must be one of: {listed(_AUTH_TYPES)}.")
            application = _AUTH_TYPES[chosen]
        keys = (*(_APPLICATION if application else _PASSWORD), *_USER)
        found = {key: text for key in keys if (text := self._text(f"auth.{key}", auth.get(key)))}
        user = ("username", "user_id")
        if not application:
            needed = [("password",), user, ("project_name", "project_id")]
        else:
            needed = [_APPLICATION[:1], _APPLICATION[1:], *([] if _APPLICATION[1] in found else [user])]
        for choices in needed:
            if not found.keys() & choices:
                self._refuse("auth", f"needs {' or '.join(choices)}.")
        for owner, name in (("user", "username"), ("project", "project_name")):
            if name in found and not found.keys() & {f"{owner}_domain_id", f"{owner}_domain_name"}:
                key = "domain_name" if auth.get("domain_name") else "domain_id"
                found[f"{owner}_{key}"] = self._text(f"auth.{key}", auth.get(key)) or "default"
        return found


def _underscored(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in fields.items()}


def is_plain_url(url: str) -> bool:
    """Whether the text is an http or https address with no user, password, query or fragment."""
    try:
        parts = urlsplit(url)
        has_host = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and url.isprintable() and not set(url) & set("@?#\\ ")
