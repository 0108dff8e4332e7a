"""`make_url`."""

from collections.abc import Iterator
from urllib.parse import quote, urlencode, urlunsplit

from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Call, Expression
from orchweb.hot.functions.declare import allow_keys, function, malformed
from orchweb.hot.values import Value
from orchweb.hot.versions import PIKE

PARTS = ("scheme", "username", "password", "host", "port", "path", "query", "fragment")


def _shape(argument: Expression, version: str) -> None:
    allow_keys(argument, *PARTS)
    for part, expected in _misfits(argument):
        # Heat looks at a fragment beside a query only when it builds the URL.
        if not isinstance(argument[part], Call) and not (part == "fragment" and "query" in argument):
            raise malformed(f"{expected} as its {part}")


def _misfits(parts: dict[str, Value]) -> Iterator[tuple[str, str]]:
    """The parts that are of the wrong kind, each with what it must be."""
    for part, value in parts.items():
        if part == "port":
            if not _is_port(value):
                yield part, "a number from 1 to 65535"
        elif not isinstance(value, dict if part == "query" else str):
            yield part, "a map" if part == "query" else "text"


def _is_port(value: Value) -> bool:
    try:
        return 1 <= int(value) <= 65535
    except (TypeError, ValueError):
        return False


@function("make_url", "Builds a URL from its parts.", since=PIKE, shape=_shape)
def make_url(argument: Value, call: Invocation) -> str:
    for part, expected in _misfits(argument):
        message = "{function} needs {expected} as its {part}, not {value}."
        raise call.refusal(message, expected=expected, part=part, value=argument[part], at=(part,))
    scheme, username, password, host, port, path, query, fragment = (argument.get(part, "") for part in PARTS)
    if ":" in scheme:
        message = "{function} needs a scheme with no colon, not {value}."
        raise call.refusal(message, value=scheme, at=("scheme",))
    authority = _credentials(username, password) + _host(host) + (f":{port}" if port else "")
    return urlunsplit((scheme, authority, quote(path), urlencode(query or {}, safe="/"), quote(fragment)))


def _credentials(username: str, password: str) -> str:
    text = quote(username, safe="") + (f":{quote(password, safe='')}" if password else "")
    return text and f"{text}@"


def _host(host: str) -> str:
    bare = quote(host[1:-1] if host.startswith("[") and host.endswith("]") else host, safe=":")
    return f"[{bare}]" if ":" in bare else bare
