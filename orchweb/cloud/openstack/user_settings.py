"""Finds a cloud's settings on the user's machine, as the `openstack` command does. No server calls this."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import openstack  # noqa: F401  (see the package)
from keystoneauth1.exceptions import ClientException
from msgspec import Struct
from openstack.config import OpenStackConfig, loader
from openstack.config.cloud_region import CloudRegion
from openstack.exceptions import SDKException

from orchweb.cloud.openstack import account
from orchweb.cloud.openstack.account import AccountError
from orchweb.hot.collect import as_text

AskPassword = Callable[[str], str]
"""Is told whose password is missing."""
_SECRETS = ("password", "application_credential_secret")
_SENT = ("auth_type", "region_name", "interface")


class GivenFile(Struct, frozen=True):
    """A clouds.yaml that the user named, which takes the place of those that are searched for."""

    path: Path | None
    """None for standard input."""
    content: bytes

    @property
    def name(self) -> str:
        return str(self.path or "standard input")

    def beside(self, usual: Sequence[str]) -> list[str]:
        names = dict.fromkeys(Path(path).name for path in usual)
        return [str(self.path.with_name(name)) for name in names] if self.path else []


class UserSettings(OpenStackConfig):
    """Unlike the SDK, this reports a file that is not YAML, and never quotes it."""

    def __init__(
        self, given: GivenFile | None = None, *, ignored: Sequence[str] = (), **options: Any
    ) -> None:
        """The variables that are `ignored` are known to be meant for something else."""
        self._given, self._is_from_variables = given, False
        self._variables = {name: value for name, value in os.environ.items() if name not in ignored}
        with _translated():
            super().__init__(**options)

    def _load_config_file(self) -> Any:
        if given := self._given:
            return given.name, account.parse_settings(as_text(given.content), given.name)
        return super()._load_config_file()

    def _load_yaml_json_file(self, filelist: list[str]) -> Any:
        for path in filelist:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                return path, account.parse_settings(as_text(Path(path).read_bytes()), path)
        return None, None

    @property
    def entries(self) -> dict[str, Any]:
        """Those of the files. The SDK adds one for the variables, and one if there is none."""
        made_up = (self.envvar_key, *(() if self.config_filename else ("defaults",)))
        return {name: fields for name, fields in self.cloud_config["clouds"].items() if name not in made_up}

    @property
    def has_openrc(self) -> bool:
        return bool(self._variables.get("OS_AUTH_URL"))

    def region(self, entry: str, name: str = "", *, validate: bool) -> CloudRegion:
        """With no `entry`, that of the variables."""
        fields = account.entry_named(self.entries, entry) if entry else {}
        if not isinstance(fields, dict) or not isinstance(fields.get("auth", {}), dict):
            raise AccountError(f"clouds.{entry}.auth is missing, or is not a map.")
        name = name or fields.get("region_name") or ""
        if not (name or self.has_openrc):
            name = self._variables.get("OS_REGION_NAME", "")
        self._is_from_variables = not entry
        with _translated():
            return self.get_one(entry or self.envvar_key, validate, region_name=name)

    def auth_config_hook(self, config: dict[str, Any]) -> dict[str, Any]:
        auth = config["auth"]
        for key in account.AUTH_KEYS & config.keys():  # The SDK would read braces in a secret as a format.
            auth.setdefault(key, config.pop(key))
        if (profile := config.get("profile")) and not auth.get("auth_url"):
            raise AccountError(f"The profile {profile} is unknown, or has no auth_url.")
        if (
            self._is_from_variables
            and auth.get("auth_url")
            and config["auth_type"] in account.WITHOUT_KEYSTONE
        ):
            config["auth_type"] = "password"  # An openrc leaves the type that `orchweb env` has set.
        if (
            config["auth_type"] == "password"
            and not auth.get("password")
            and auth.keys() & account.APPLICATION
        ):
            config["auth_type"] = "v3applicationcredential"
        if not self._is_from_variables:
            self._fill_gaps(config)
        if config["auth_type"] == "password":
            auth.setdefault("default_domain_id", "default")
        if "password" in str(config["auth_type"]) or "applicationcredential" in str(config["auth_type"]):
            auth.pop("token", None)  # OS_TOKEN is for the orchweb server.
        config["auth"] = {key: value for key, value in auth.items() if value not in (None, "")}
        return config

    def _fill_gaps(self, config: dict[str, Any]) -> None:
        """Variables add to an entry, unless they are the openrc of another cloud or user."""
        auth, variables = config["auth"], self._variables

        def agrees(key: str) -> bool:
            return bool(variables.get(f"OS_{key.upper()}", auth.get(key)) == auth.get(key))

        if not agrees("auth_url"):
            return
        config["cacert"] = config.get("cacert") or variables.get("OS_CACERT")
        for kind, secret in zip(("password", "applicationcredential"), _SECRETS, strict=True):
            if kind in str(config["auth_type"]) and not auth.get(secret) and agrees("username"):
                auth[secret] = variables.get(f"OS_{secret.upper()}")


@contextmanager
def _translated() -> Iterator[None]:
    """The SDK checks little, so settings of the wrong shape raise whatever Python does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except AccountError:
        raise
    except (
        SDKException,
        ClientException,
        OSError,
        TypeError,
        AttributeError,
        LookupError,
        ValueError,
    ) as error:
        raise AccountError(f"The settings of the cloud cannot be used: {error}") from None


def signed_in_region(entry: str, ask: AskPassword) -> CloudRegion:
    """With its plug-in for signing in, of any kind. With no `entry`, the variables alone are read."""
    owner = f"the cloud {entry}" if entry else "OS_USERNAME"
    settings = UserSettings(load_yaml_config=bool(entry), pw_func=lambda prompt=None: ask(owner))
    return settings.region(entry, validate=True)


class Resolved(Struct, frozen=True):
    source: str
    """Where the settings were found, in words."""
    fields: dict[str, Any]
    """An entry that names no other file, and holds nothing that the server does not read."""


def resolve(
    name: str,
    ask: AskPassword,
    given: GivenFile | None = None,
    *,
    entry: str = "",
    region: str = "",
    ignored: Sequence[str] = (),
) -> Resolved:
    """The settings for a cloud that is to be added as `name`."""
    if given:
        settings, entry = _of_file(given, entry, name, ignored)
    else:
        settings = UserSettings(ignored=ignored)
        entry = entry or (name if name in settings.entries else os.environ.get("OS_CLOUD", ""))
        if not (entry or settings.has_openrc):
            if not settings.entries:
                raise AccountError("No cloud was found. Name a clouds.yaml with --file, or source an openrc.")
            entry = account.only_entry(settings.entries)
    fields = _self_contained(settings.region(entry, region, validate=False))
    auth, label = fields["auth"], f"clouds.{entry}" if entry else ""
    checked = account.account_of(label, fields, password=auth.get("password") or "to be asked for")
    if not (checked.is_application or auth.get("password")):
        auth["password"] = ask(f"{auth.get('username') or auth['user_id']} at {checked.auth_url}")
    source = f"the entry {entry} of {settings.config_filename or settings.secure_config_filename}"
    return Resolved(source if entry else "the OS_* variables", fields)


def _of_file(given: GivenFile, entry: str, name: str, ignored: Sequence[str]) -> tuple[UserSettings, str]:
    """A secure.yaml in another folder may be about another cloud of this name, so it only fills a gap."""
    clouds = account.clouds_of(account.parse_settings(as_text(given.content), given.name))
    likely = (choice for choice in (name, os.environ.get("OS_CLOUD")) if choice in clouds)
    entry = entry or next(likely, None) or account.only_entry(clouds)
    auth = fields.get("auth") if isinstance(fields := account.entry_named(clouds, entry), dict) else None
    has_secret = isinstance(auth, dict) and any(map(auth.get, _SECRETS))
    secure_files = [*given.beside(loader.SECURE_FILES), *(() if has_secret else loader.SECURE_FILES)]
    vendor_files = [*given.beside(loader.VENDOR_FILES), *loader.VENDOR_FILES]
    return UserSettings(given, ignored=ignored, secure_files=secure_files, vendor_files=vendor_files), entry


def _self_contained(region: CloudRegion) -> dict[str, Any]:
    config = region.config
    with _translated():
        verify, client_certificate = region.get_requests_verify_args()
    fields = {key: value for key, value in config.items() if key in _SENT or key.endswith(account.OVERRIDE)}
    fields["auth"] = {key: value for key, value in config["auth"].items() if key in account.AUTH_KEYS}
    if client_certificate:
        fields["cert"] = True
    if isinstance(verify, str):
        fields["cacert"] = _authority(verify)
    return fields | {"verify": verify is not False}


def _authority(path: str) -> str:
    """A private key in the same file stays on this machine."""
    if written_out := account.certificates_in(path):
        return written_out
    try:
        found = account.certificates_in(as_text(Path(path).expanduser().read_bytes()))
    except OSError as error:
        raise AccountError(f"Cannot read the CA certificate {path}: {error.strerror}.") from None
    if not found:
        raise AccountError(f"The CA certificate {path} is not in PEM form.")
    return found
