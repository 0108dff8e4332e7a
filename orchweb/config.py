"""The one reader of the `ORCHWEB_*` variables. The command line uses it without loading Django.

A server's setting is declared in `settings.py`, with the parser here for its kind of value.
A variable that is empty counts as unset. Every command loads this module, so what few need is imported late.
"""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import fields

T = TypeVar("T")

_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


class ConfigError(ValueError):
    """A setting is unusable. The text says which, and what to do."""


def text(name: str) -> str:
    return os.environ.get(name, "")


def data_dir() -> Path:
    if name := text("ORCHWEB_DATA_DIR"):
        return Path(name).absolute()
    from platformdirs import user_data_path

    return user_data_path("orchweb").absolute()


def database_file() -> Path:
    return data_dir() / "orchweb.sqlite3"


def environment_dir() -> Path | None:
    """The folder of the operator's global environments."""
    if not (name := text("ORCHWEB_ENVIRONMENT_DIR")):
        return None
    if not Path(name).is_dir():
        raise ConfigError(f"ORCHWEB_ENVIRONMENT_DIR names {name}, which is not a folder.")
    return Path(name)


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def host_and_port(url: str) -> str | None:
    """What a URL would call, as `host:port`. None for one that is never called."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
    # Parsers disagree on where a user name ends, and so on which host is meant.
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        return None
    return f"{bracketed(parts.hostname)}:{port}"


def allows_url(name: str, url: str) -> bool:
    """Whether the setting `name` lists a URL's host, which allows all its ports, or its `host:port`."""
    if (called := host_and_port(url)) is None:
        return False
    return any(entry.lower() in (called.rpartition(":")[0], called) for entry in words(name))


def refusal_to_call(name: str, url: str) -> str | None:
    """Why the setting `name` does not allow a URL, if it does not."""
    if allows_url(name, url):
        return None
    host = urlsplit(url).netloc.rpartition("@")[2]
    return f"This server may not call {host}. Its operator can allow that by adding it to {name}."


def flag(name: str) -> bool | None:
    """None if the variable is not set."""
    if (answer := text(name).strip().lower()) not in ("", *_YES, *_NO):
        raise ConfigError(f"{name} must be 1 or 0, not {text(name)!r}.")
    return answer in _YES if answer else None


def choice(name: str, *allowed: str) -> str:
    """The first that is `allowed` is the default."""
    if (answer := text(name).lower() or allowed[0]) not in allowed:
        raise ConfigError(f"{name} must be one of {', '.join(allowed)}, not {answer!r}.")
    return answer


def _number(name: str, default: T, parse: Callable[[str], T], fits: Callable[[T], bool], expected: str) -> T:
    if not text(name).strip():
        return default
    with suppress(ValueError):
        if fits(number := parse(text(name))):
            return number
    raise ConfigError(f"{name} must be {expected}, not {text(name)!r}.")


def seconds(name: str, default: float, least: float = 0) -> float:
    expected = f"a number of seconds, from {least} to a day"
    return _number(name, float(default), float, lambda number: least <= number <= 86_400, expected)


def integer(name: str, default: int, least: int, most: int) -> int:
    expected = f"a whole number from {least} to {most}"
    return _number(name, default, int, lambda number: least <= number <= most, expected)


def limits(limits_type: type[T], below: float = math.inf) -> T:
    """A struct of positive numbers. Each field is set by the class's `PREFIX` and the field's name."""
    declared: Any = limits_type

    def read(name: str, default: Any) -> Any:
        expected = "a positive whole number" if isinstance(default, int) else "a positive number"
        expected += f" below {below:,}" if below < math.inf else ""
        variable = declared.PREFIX + name.upper()
        return _number(variable, default, type(default), lambda number: 0 < number < below, expected)

    return limits_type(**{limit.name: read(limit.name, limit.default) for limit in fields(declared)})


def url(name: str, *schemes: str) -> str:
    """Empty if the variable is not set. A complaint does not repeat the URL, which may hold a password."""
    if not (answer := text(name)):
        return ""
    with suppress(ValueError):
        if (parts := urlsplit(answer)).scheme in schemes and parts.port != 0:
            return answer
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ConfigError(f"{name} must be a URL that starts with {starts}.")


def require_extra(extra: str, module: str, name: str) -> None:
    if find_spec(module) is None:
        raise ConfigError(f"{name} needs the package {module}. Install orchweb with its extra [{extra}].")


def address(name: str) -> str:
    """An IP address, or empty if the variable is not set."""
    try:
        return str(ip_address(answer)) if (answer := text(name)) else ""
    except ValueError:
        raise ConfigError(f"{name} must be one IP address, not {answer!r}.") from None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def public_url() -> str:
    answer = url("ORCHWEB_PUBLIC_URL", "https", "http").rstrip("/")
    if answer and not urlsplit(answer).hostname:
        raise ConfigError(f"ORCHWEB_PUBLIC_URL names no host: {answer!r}.")
    return answer


def allowed_hosts() -> list[str]:
    """Loopback, the host of the public URL, and those that the operator lists."""
    if "*" in (listed := words("ORCHWEB_ALLOWED_HOSTS")):
        raise ConfigError(
            "ORCHWEB_ALLOWED_HOSTS cannot hold *. List the names that the server is reached by."
        )
    public = urlsplit(public_url()).hostname
    return ["localhost", "127.0.0.1", "[::1]", *listed, *([bracketed(public)] if public else [])]


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def require_tls() -> None:
    """For a server that other machines reach."""
    if not public_url().startswith("https:") and not flag("ORCHWEB_ALLOW_HTTP"):
        raise ConfigError(
            "Passwords and tokens would cross the network in the clear. Put a TLS proxy in front and set "
            "ORCHWEB_PUBLIC_URL to its https address, or set ORCHWEB_ALLOW_HTTP=1 if you trust the network."
        )


class OpenIdProvider(Struct, frozen=True):
    issuer: str
    client_id: str
    client_secret: str
    name: str

    __repr__ = object.__repr__  # It holds secrets.


def openid_provider() -> OpenIdProvider | None:
    issuer, client_id = url("ORCHWEB_OIDC_ISSUER", "https", "http"), text("ORCHWEB_OIDC_CLIENT_ID")
    client_secret = text("ORCHWEB_OIDC_CLIENT_SECRET")
    if not (issuer or client_id or client_secret):
        return None
    if not (issuer and client_id):
        raise ConfigError("OpenID Connect needs both ORCHWEB_OIDC_ISSUER and ORCHWEB_OIDC_CLIENT_ID.")
    parts = urlsplit(issuer)
    if not (parts.hostname and host_and_port(issuer)) or parts.query or "/.well-known/" in parts.path:
        raise ConfigError("ORCHWEB_OIDC_ISSUER must be the `issuer` of the provider's discovery document.")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise ConfigError("ORCHWEB_OIDC_ISSUER must start with https://, unless the provider is on loopback.")
    return OpenIdProvider(issuer, client_id, client_secret, text("ORCHWEB_OIDC_NAME") or parts.hostname)


def key_file() -> Path:
    return data_dir() / "secret.key"


def new_key() -> str:
    import secrets

    return secrets.token_urlsafe(48)


def secret_keys() -> list[str]:
    """The key that signs and encrypts, then those of a rotation in progress. By default it is generated."""
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    old = text("ORCHWEB_OLD_SECRET_KEYS").split()
    if key := text("ORCHWEB_SECRET_KEY"):
        if len(key) < 50 or len(set(key)) < 5 or key.split() != [key]:
            raise ConfigError(
                "ORCHWEB_SECRET_KEY must be at least 50 random characters with no space, as from `openssl "
                "rand -hex 32`. If data was stored with this key, move it to ORCHWEB_OLD_SECRET_KEYS."
            )
        return [key, *old]
    if text("ORCHWEB_DATABASE_URL"):
        raise ConfigError(
            "Every process that uses ORCHWEB_DATABASE_URL needs the same key. "
            "Set ORCHWEB_SECRET_KEY, for example to the output of `openssl rand -hex 32`."
        )
    if not (path := key_file()).exists():
        if database_file().exists():
            raise ConfigError(
                f"{path} is missing, and the database cannot be read without it. "
                "Restore it, or set ORCHWEB_SECRET_KEY."
            )
        _create_once(path, new_key())
    if not (keys := path.read_text().strip().splitlines()):
        raise ConfigError(f"{path} is empty. Restore it, or set ORCHWEB_SECRET_KEY.")
    return [*keys, *old]


def readable_key() -> str | None:
    """The current secret key, if there is one and whoever runs this may read it."""
    with suppress(ValueError, OSError):
        if text("ORCHWEB_SECRET_KEY") or key_file().exists():
            return secret_keys()[0]
    return None


def _create_once(path: Path, content: str) -> None:
    """Create a file that only its owner can read, whole, unless another process gets there first."""
    import tempfile

    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
