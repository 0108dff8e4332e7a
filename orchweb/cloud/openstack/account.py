"""Reads one tenant's sign-in details from the text of a clouds.yaml.

The server does not use the SDK's own loader, which merges in the machine's files and variables, follows
`profile` to other hosts, loads any authentication plug-in, and opens the files that the text names.
The command does all that on the user's machine, in `user_settings`, and sends the result.
"""

import re
import ssl
from collections.abc import Sequence
from typing import Any, NoReturn
from urllib.parse import urlsplit

from msgspec import Struct, field

from orchweb import config
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import listed, suggest
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError

HOSTS = "ORCHWEB_CLOUD_HOSTS"
OVERRIDE = "endpoint_override"
WITHOUT_KEYSTONE = ("none", "admin_token")

_USER = ("username", "user_id", "user_domain_id", "user_domain_name")
_PASSWORD = ("password", "project_id", "project_name", "project_domain_id", "project_domain_name")
APPLICATION = ("application_credential_secret", "application_credential_id", "application_credential_name")
_OLD_NAMES = {"tenant_id": "project_id", "tenant_name": "project_name"}
_AUTH_TYPES = {"password": False, "v3password": False, "v3applicationcredential": True}
"""Whether each signs in with an application credential."""
AUTH_KEYS = frozenset(("auth_url", *_USER, *_PASSWORD, *APPLICATION, "domain_id", "domain_name"))
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----", re.ASCII)
_OPENRC = re.compile(r"^[ \t]*export OS_\w+=", re.MULTILINE)


class AccountError(ValueError):
    """A clouds.yaml cannot be used. The text never quotes a secret."""


class Account(Struct, frozen=True):
    auth_url: str
    sign_in: dict[str, str]
    """The arguments of Keystone's plug-in for a password or for an application credential."""
    region: str = ""
    interface: str = "public"
    verify: bool = True
    cacert: str = ""
    """The certificates, in PEM, of the only authorities to trust. With none, the usual ones are trusted."""
    endpoints: dict[str, str] = field(default_factory=dict)
    """By service, the addresses that take the place of the catalogue's."""
    hosts: Sequence[str] = ()
    """Each `host:port` that the operator has allowed for this cloud. No clouds.yaml can set these."""

    __repr__ = object.__repr__  # It holds secrets.

    @property
    def is_application(self) -> bool:
        return APPLICATION[0] in self.sign_in


def refusal(url: str, allowed: Sequence[str] = ()) -> str | None:
    """Why the server may not call a URL, if it may not."""
    return None if config.host_and_port(url) in allowed else config.refusal_to_call(HOSTS, url)


def read_account(text: str, entry: str = "", likely: str = "", **supplied: str) -> tuple[str, Account]:
    entry, fields = choose_entry(text, entry, likely)
    return entry, account_of(f"clouds.{entry}", fields, **supplied)


def account_of(label: str, fields: Any, password: str = "", cacert: str = "") -> Account:
    """A `password` and a `cacert` count before the entry's own. An entry with no `label` is an openrc's."""
    return _Entry(label, fields, password).account(cacert)


def choose_entry(text: str, entry: str = "", likely: str = "") -> tuple[str, Any]:
    """The name and the fields of `entry`; else of `likely`, if the file has it; else of its only cloud."""
    clouds = clouds_of(parse_settings(text))
    entry = entry or (likely if likely in clouds else only_entry(clouds))
    return entry, entry_named(clouds, entry)


def parse_settings(text: str, name: str = "The file") -> Any:
    if _OPENRC.search(text):
        raise AccountError(f"{name} is an openrc. Source it, and run `orchweb cloud add NAME` with no file.")
    try:
        document = load("clouds.yaml", text, Limits())[0]
    except ProblemError as error:  # The parser's own words can quote the text.
        where = f", at line {source.range.line}" if (source := error.problems[0].source) else ""
        raise AccountError(f"{name} is not valid YAML{where}.") from None
    return _as_typed(document.data, document.top)


def _as_typed(value: Any, source: SourceRef) -> Any:
    """YAML reads the password 0123 as 83, so a number is turned back into what was typed."""
    if isinstance(value, dict):
        return {key: _as_typed(item, source / key) for key, item in value.items()}
    return node.value if type(value) in (int, float) and (node := source.node) else value


def clouds_of(settings: Any) -> dict[str, Any]:
    clouds = settings.get("clouds") if isinstance(settings, dict) else None
    if not isinstance(clouds, dict) or not clouds:
        raise AccountError("The file has no clouds section, or nothing in it.")
    return clouds


def only_entry(clouds: dict[str, Any]) -> str:
    if len(clouds) > 1:
        raise AccountError(f"The file has several clouds: {listed(clouds)}. Name the one to add.")
    return next(iter(clouds))


def entry_named(clouds: dict[str, Any], entry: str) -> Any:
    if not clouds:
        raise AccountError(f"No clouds.yaml was found with a cloud in it, so there is none named {entry}.")
    if entry not in clouds:
        raise AccountError(f"The file has no cloud named {entry}. {suggest(entry, clouds, 'clouds')}")
    return clouds[entry]


def certificates_in(text: str) -> str:
    return "".join(f"{certificate}\n" for certificate in _CERTIFICATE.findall(text))


class _Entry:
    def __init__(self, label: str, fields: Any, password: str) -> None:
        self._label = label
        if not isinstance(fields, dict) or not isinstance(fields.get("auth"), dict):
            self._refuse("auth", "is missing, or is not a map.")
        self._fields = _underscored(fields)
        self._auth = {_OLD_NAMES.get(key, key): value for key, value in _underscored(fields["auth"]).items()}
        if password:
            self._auth["password"] = password

    def _named(self, key: str) -> str:
        return f"{self._label}.{key}" if self._label else f"OS_{key.removeprefix('auth.').upper()}"

    def _refuse(self, key: str, problem: str) -> NoReturn:
        raise AccountError(f"{self._named(key)} {problem}")

    def _text(self, key: str, value: Any) -> str:
        if not isinstance(value, str | None):
            self._refuse(key, "must be text. Put it in quotes.")
        return value or ""

    def account(self, cacert: str) -> Account:
        fields = self._fields
        for key in filter(fields.get, ("cert", "key")):
            self._refuse(key, "names a file. Signing in with a client's certificate is not supported.")
        if fields.get(OVERRIDE):
            self._refuse(OVERRIDE, f"is not supported. Name its service, as in compute_{OVERRIDE}.")
        if fields.get("profile") and not self._auth.get("auth_url"):
            self._refuse(
                "profile", "is looked up only by `orchweb cloud add`. Use that, or give auth.auth_url."
            )
        endpoints = {
            key.removesuffix(f"_{OVERRIDE}").replace("_", "-"): url.strip()
            for key, url in fields.items()
            if key.endswith(f"_{OVERRIDE}") and isinstance(url, str) and url.strip()
        }
        interface = self._text("interface", fields.get("interface", fields.get("endpoint_type"))) or "public"
        verify = fields.get("verify") is not False and fields.get("insecure") is not True
        authority = self._authority(cacert) if verify else ""
        return Account(self._url(), self._sign_in(), self._region(), interface, verify, authority, endpoints)

    def _authority(self, supplied: str) -> str:
        if not (text := supplied or self._text("cacert", self._fields.get("cacert"))):
            return ""
        if not (supplied or "-----BEGIN" in text):
            hint = "Give the certificate itself, or use `orchweb cloud add`, which sends it."
            self._refuse("cacert", f"names a file, and the server opens none for a cloud. {hint}")
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates_in(text))
        except (ssl.SSLError, ValueError):
            raise AccountError("The CA certificate is damaged, or is not in PEM form.") from None
        return certificates_in(text)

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
        application = APPLICATION[0] in auth
        if chosen := self._text("auth_type", self._fields.get("auth_type")):
            if chosen not in _AUTH_TYPES:
                self._refuse("auth_type", f"must be one of: {listed(_AUTH_TYPES)}.")
            application = _AUTH_TYPES[chosen]
        keys = (*(APPLICATION if application else _PASSWORD), *_USER)
        found = {key: text for key in keys if (text := self._text(f"auth.{key}", auth.get(key)))}
        user = ("username", "user_id")
        if not application:
            needed = [("password",), user, ("project_name", "project_id")]
        else:
            needed = [APPLICATION[:1], APPLICATION[1:], *([] if APPLICATION[1] in found else [user])]
        for choices in needed:
            if found.keys() & choices:
                continue
            if not self._label:
                raise AccountError(f"Set {' or '.join(map(self._named, choices))}.")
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
