"""Translates the words of a status reason into one of our own problems."""

import re

from orchweb.heat.inspection.reading import Json, entries, text
from orchweb.heat.reasons.text import compact
from orchweb.heat.reasons.written import path_in
from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import GuestOutput
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.resources.cloud_types.refusals import hint_for

TIME_RAN_OUT = "The operation's time ran out here."
_PROPERTY = re.compile(r"(?:Property error ?:[ :]*)?(?:\S*\.)?[Pp]roperties([.\[]\S*?)?:[ :]+(.*)", re.DOTALL)
_EXIT_STATUS = re.compile(" ?".join("zerostatuscode:") + r" *(-?\d{1,9}(?: \d{1,2}$)?)")
"""A table may have wrapped it anywhere."""
_NO_OBJECT = re.compile(r"Error validating value|could not be found|No \w+ matching|Unable to find")
_FUNCTION_ERRORS = {
    code.name
    for code in (codes.BAD_ARGUMENT, codes.UNKNOWN_OUTPUT, codes.UNKNOWN_ATTRIBUTE, codes.UNKNOWN_PARAMETER)
}
_RUN_TIME_FAILURE = re.compile(r"Deployment to server|ResourceInError|WaitCondition|[Tt]imed out")


def problem_in(words: str, context: str, at: Path = (), deployment: Json | None = None) -> Problem:
    """`words` follow the path in a reason, and `context` is the whole of it, with the exception's name."""
    squeezed = compact(context)
    if (deployment and deployment.get("status") == "FAILED") or "Deploymenttoserverfailed" in squeezed:
        return _script_failure(words, entries(entries(deployment).get("output_values")))
    if "WaitConditionTimeout" in squeezed:
        message = "The wait condition's time ran out, with {reason}."
        return codes.WAIT_TIMED_OUT(message, reason=words.rstrip("."), at=("properties", "timeout"))
    if "WaitConditionFailure" in squeezed:
        return codes.WAIT_FAILED("The wait condition's handle was sent a failure: {reason}", reason=words)
    if re.search(r"(?i)timed out\)?$", words):
        return codes.TIMED_OUT(TIME_RAN_OUT)
    if match := _PROPERTY.match(words):
        at, words = ("properties", *path_in(match[1] or "")), match[2]
    if unknown := re.match(r"(?:Property error: *)?Unknown Property (\S+)", words):
        return codes.UNKNOWN_PROPERTY("{reason}", reason=words, at=(*(at or ("properties",)), unknown[1]))
    if re.search(r"Property \S+ not assigned|At least one of the following properties", words):
        return codes.MISSING_PROPERTY("{reason}", reason=words, at=at or ("properties",))
    if at[:1] == ("properties",):
        code = codes.UNKNOWN_OBJECT if _NO_OBJECT.search(words) else codes.CONSTRAINT
    else:
        code = codes.CLOUD_ERROR if "ResourceInError" in squeezed else codes.RESOURCE_FAILED
    return code("{reason}", reason=words or "The resource failed.", at=at, hint=hint_for(words))


def _script_failure(words: str, outputs: Json) -> Problem:
    said = _EXIT_STATUS.search(words)
    status = outputs.get("deploy_status_code") or (int(compact(said[1])) if said else None)
    streams = (outputs.get(name) for name in ("deploy_stdout", "deploy_stderr"))
    stdout, stderr = (None if stream is None else text(stream) for stream in streams)
    guest = GuestOutput(stdout, stderr, status)
    reason = re.sub(r"^.*?Deployment to server failed:? *", "", words)
    if status and str(status) != "0":
        message = "The script exited with status {status}."
        return codes.DEPLOYMENT_FAILED(message, status=status, reason=reason, guest=guest)
    message = "The script reported an error" + (": {reason}" if reason else ".")
    return codes.DEPLOYMENT_FAILED(message, reason=reason, guest=guest)


def is_confirmed_by(ours: Diagnostic, reason: str) -> bool:
    """Whether an error that our own evaluation finds is the one that Heat speaks of."""
    if not ours.is_error or _RUN_TIME_FAILURE.search(reason):
        return False
    if ours.output or ours.code in _FUNCTION_ERRORS:
        return True
    steps = path_in(ours.path or "")
    inside = steps[steps.index("properties") + 1 :] if "properties" in steps else ()
    names = [ours.arguments.get("name"), *inside]
    return any(isinstance(name, str) and re.search(rf"\b{re.escape(name)}\b", reason) for name in names)
