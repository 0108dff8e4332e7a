"""Settings that are read from the environment, and that the command line needs without loading Django."""

import os
import secrets
import tempfile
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
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return any(entry.lower() in (host, f"{host}:{port}") for entry in words(name))


def flag(name: str) -> bool:
    if (answer := os.environ.get(name, "")) not in ("", "0", "1"):
        raise ConfigError(f"{name} must be 1 or 0, not {answer!r}.")
    return answer == "1"


def seconds(name: str, default: float) -> float:
    try:
        if 0 <= (value := float(os.environ.get(name, default))) <= 86_400:
            return value
    except ValueError:
        pass
    raise ConfigError(f"{name} must be a number of seconds, up to a day, not {os.environ[name]!r}.")


def secret_key() -> str:
    """The key that signs sessions and encrypts stored values. By default it is generated on first use."""
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    if key := os.environ.get("ORCHWEB_SECRET_KEY"):
        return key
    path = data_dir() / "secret.key"
    if not path.exists():
        if database_file().exists():
            raise ConfigError(
                f"{path} is missing, and the database cannot be read without it. "
                "Restore it, or set ORCHWEB_SECRET_KEY."
            )
        _create_once(path, secrets.token_urlsafe(48))
    return path.read_text().strip()


def _create_once(path: Path, text: str) -> None:
    """Create a file that only its owner can read, whole, unless another process gets there first."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return
