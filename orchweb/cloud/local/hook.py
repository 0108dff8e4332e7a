"""The contract of Heat's script hook: what a script is given, and what its guest answers."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from msgspec import Struct

from orchweb.cloud.sandbox import InputError, Result, Script

# The variables that steer shells, loaders and interpreters are not named like this.
_HARMLESS_NAME = re.compile(r"[a-z][a-z0-9_]*")
# Bash runs these when a value is used as a number, however well the script quotes it.
_SUBSTITUTION = re.compile(r"`|[$<>]\(|\$[{\[]")


class Job(Struct, frozen=True):
    id: str
    server_id: str
    script: str
    inputs: Mapping[str, Any]
    outputs: Sequence[str]

    __repr__ = object.__repr__  # It holds secrets.

    @classmethod
    def of_config(
        cls,
        config_id: object,
        server_id: str,
        script: object,
        inputs: Iterable[Mapping[str, Any]],
        outputs: Iterable[Mapping[str, Any]],
    ) -> Self:
        """From the parts of a deployment's config, as a server is sent them."""
        values = {item["name"]: item.get("value") for item in inputs}
        return cls(str(config_id), server_id, str(script), values, [item["name"] for item in outputs])


class Outcome(Struct, frozen=True):
    signal: dict[str, Any]
    """What a real guest would POST. Empty if there is a refusal."""
    confinement: str
    """`bubblewrap`, `unshare`, `unconfined` or `bundled`. Empty if there is a refusal."""
    refusal: str | None = None
    """Why the script was not run, or why its outcome is unknown."""
    stopped: str | None = None
    """The limit that ended the script."""

    __repr__ = object.__repr__  # It holds secrets.

    @classmethod
    def refused(cls, reason: str) -> Self:
        return cls({}, "", refusal=reason)

    @classmethod
    def of(cls, result: Result, confinement: str) -> Self:
        texts = {**result.outputs, "deploy_stdout": result.stdout, "deploy_stderr": result.stderr}
        signal = {name: data.decode(errors="replace") for name, data in texts.items()}
        return cls({**signal, "deploy_status_code": result.status}, confinement, stopped=result.stopped)

    def answer_to(self, config_id: object) -> dict[str, Any]:
        """The signal, with what only the local cloud adds to it."""
        return self.signal | {"deploy_config_id": str(config_id), "deploy_stopped": self.stopped}


def script_for(job: Job, *, distrust_inputs: bool) -> Script:
    """Turn inputs into variables, or raise `InputError`.

    A script that runs unconfined because we know its text must not be steered by inputs that we do not.
    """
    variables = {name: _as_text(value) for name, value in job.inputs.items()}
    if distrust_inputs:
        variables = {name: text for name, text in variables.items() if _HARMLESS_NAME.fullmatch(name)}
        for name, text in variables.items():
            if _SUBSTITUTION.search(text):
                raise InputError(f"Input {name} holds a shell substitution, and there is no sandbox.")
    return Script(job.script, variables, job.outputs)


def _as_text(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, default=str)
    return "" if value is None else str(value)
