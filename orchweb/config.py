"""Settings that are read from the environment, and that the command line needs without loading Django."""

import os
import secrets
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path


class ConfigError(ValueError):
    """A setting is unusable. The text says which, and what to do."""


def data_dir() -> Path:
    return Path(os.environ.get("ORCHWEB_DATA_DIR") or user_data_path("orchweb")).absolute()


def database_file() -> Path:
    return data_dir() / "orchweb.sqlite3"


def environment_dir() -> Path | None:
    """The folder of the operator's global environments."""
    if not (name := os.environ.get("ORCHWEB_ENVIRONMENT_DIR")):
        return None
    if not Path(name).is_dir():
        raise ConfigError(f"ORCHWEB_ENVIRONMENT_DIR names {name}, which is not a folder.")
    return Path(name)


def words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def allows_url(name: str, url: str) -> bool:
    """Whether the setting `name` lists a URL's host, which allows all its ports, or its `host:port`."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return False
    # Parsers disagree on where a user name ends, and so on which host is meant.
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        return False
    host = bracketed(parts.hostname)
    return any(entry.lower() in (host, f"{host}:{port}") for entry in words(name))


def flag(name: str) -> bool:
    if (answer := os.environ.get(name, "")) not in ("", "0", "1"):
        raise ConfigError(f"{name} must be 1 or 0, not {answer!r}.")
    return answer == "1"


def choice(name: str, *allowed: str) -> str:
    """The first is the default."""
    if (answer := os.environ.get(name, "").lower() or allowed[0]) not in allowed:
        raise ConfigError(f"{name} must be one of {', '.join(allowed)}, not {answer!r}.")
    return answer


def seconds(name: str, default: float, least: float = 0) -> float:
    try:
        if least <= (value := float(os.environ.get(name, default))) <= 86_400:
            return value
    except ValueError:
        pass
    raise ConfigError(f"{name} must be a number of seconds, from {least} to a day, not {os.environ[name]!r}.")


def integer(name: str, default: int, least: int, most: int) -> int:
    try:
        if least <= (value := int(os.environ.get(name, default))) <= most:
            return value
    except ValueError:
        pass
    raise ConfigError(f"{name} must be a whole number from {least} to {most}, not {os.environ[name]!r}.")


def url(name: str, *schemes: str) -> str:
    """Empty if it is not set. A complaint does not repeat it, since it may hold a password."""
    if not (answer := os.environ.get(name, "")):
        return ""
    try:
        if (parts := urlsplit(answer)).scheme in schemes and parts.port != 0:
            return answer
    except ValueError:
        pass
    raise ConfigError(f"{name} must be a URL that starts with {' or '.join(f'{one}://' for one in schemes)}.")


def require_extra(extra: str, module: str, name: str) -> None:
    if find_spec(module) is None:
        raise ConfigError(f"{name} needs the package {module}. Install orchweb with its extra [{extra}].")


def address(name: str) -> str:
    """An IP address, or empty if it is not set."""
    try:
        return str(ip_address(answer)) if (answer := os.environ.get(name)) else ""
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


def key_file() -> Path:
    return data_dir() / "secret.key"


def new_key() -> str:
    return secrets.token_urlsafe(48)


def secret_keys() -> list[str]:
    """The key that signs and encrypts, then those of a rotation in progress. By default it is generated."""
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    old = os.environ.get("ORCHWEB_OLD_SECRET_KEYS", "").split()
    if key := os.environ.get("ORCHWEB_SECRET_KEY"):
        if len(key) < 50 or len(set(key)) < 5 or key.split() != [key]:
            raise ConfigError(
                "ORCHWEB_SECRET_KEY must be at least 50 random characters with no space, as from `openssl "
                "rand -hex 32`. If data was stored with this key, move it to ORCHWEB_OLD_SECRET_KEYS."
            )
        return [key, *old]
    if os.environ.get("ORCHWEB_DATABASE_URL"):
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


def _create_once(path: Path, text: str) -> None:
    """Create a file that only its owner can read, whole, unless another process gets there first."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
