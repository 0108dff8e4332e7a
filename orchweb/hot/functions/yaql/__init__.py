"""`yaql`, which runs a query over data.

A query can spend any time or memory inside one call into C, where no thread can stop it: in a regular
expression, a power, or a comparison of lists that share their parts. So queries run in child processes.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256

from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Call, Expression
from orchweb.hot.functions.declare import allow_keys, function, malformed, require_keys
from orchweb.hot.functions.yaql.pool import ask, start_early
from orchweb.hot.limits import Limits
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value
from orchweb.hot.versions import NEWTON, PIKE

_CALL = re.compile(r"""yaql["']?:\s*\{?\s*["']?(expression|data)\b""")
_VOLATILE = re.compile(r"\b(random|now|localtz|datetime|call)\b")
"""Functions that read the clock or draw lots, and `call`, which can reach them by a computed name."""
_LIMITED = {
    "yaql_seconds": "The time in seconds that this query takes",
    "value_bytes": "The size in bytes of this query's values",
}


def start_if_called(files: Iterable[str]) -> None:
    """A child process takes a third of a second to start, which it can spend while the files are parsed."""
    if any(map(_CALL.search, files)):
        start_early()


def _shape(argument: Expression, version: str) -> None:
    require_keys(argument, "expression")
    allow_keys(argument, "expression", "data")
    if isinstance(expression := argument["expression"], Call):
        return
    if not isinstance(expression, str):
        raise malformed("text as its expression")
    if error := _syntax_error(expression):
        raise malformed("an expression in valid yaql", f"{error}.")


@lru_cache(maxsize=1024)
def _syntax_error(expression: str) -> str | None:
    """An expression too costly to parse passes here, and meets the limits when it is evaluated."""
    return ask(expression, "", Limits()).get("error")


def _answer(expression: str, data: Value, call: Invocation) -> dict[str, Value]:
    """Templates that are used many times in one tree ask the same question many times."""
    text, answers = call.scope.files.stats.as_json(data), call.scope.files.answers
    key = sha256(f"{expression!a}{text}".encode()).digest()
    answer = answers.get(key) or ask(expression, text, call.limits)
    if "value" in answer and not _VOLATILE.search(expression):
        answers[key] = answer
    return answer


@function(
    "yaql",
    "Evaluates a YAQL expression on data.",
    since=NEWTON,
    in_conditions_since=PIKE,
    shape=_shape,
    positional=True,
)
def yaql(argument: Value, call: Invocation) -> Value:
    if not isinstance(expression := argument["expression"], str):
        message = "{function} needs text as its expression, not {value}."
        raise call.refusal(message, value=expression, at=("expression",))
    match _answer(expression, argument.get("data", {}), call):
        case {"value": value}:
            return value
        case {"limit": limit}:
            raise ProblemError(call.limits.exceeded(limit, _LIMITED[limit]))
        case answer:
            reason = answer.get("error") or answer["crash"]
            raise call.refusal("The {function} query failed: {detail}.", detail=reason, at=("expression",))
