"""Loaded by schemathesis. It puts real ids and a real template in most requests, so that they get far."""

import json
import random
from collections import defaultdict
from functools import partial
from itertools import cycle
from pathlib import Path

import schemathesis

OPERATIONS = json.loads(Path("ids.json").read_text())
NEEDED = {str(value) for known in OPERATIONS.values() for value in known["path"].values()}
"""schemathesis reuses the ids that it sees in answers, and must not change what other operations need."""
TEMPLATE = {
    "heat_template_version": "2021-04-16",
    "parameters": {"word": {"type": "string", "default": "hi"}},
    "resources": {
        "echo": {"type": "OS::Heat::Value", "properties": {"value": {"get_param": "word"}}},
        "handle": {"type": "OS::Heat::WaitConditionHandle"},
    },
}
DEAD_ENDS = (
    "files_container",
    "converge",
    "cloud",
    "ignore",
    "fail",
    "adopt_stack_data",
    "environment_files",
)
"""Nearly any value that is made up for one of these is refused before the rest is looked at."""
TURNS = defaultdict(lambda: cycle([True, True, False]))
"""Which of an operation's requests have only real ids. By chance, one with few requests might get none."""


def with_token(token, request):
    """A case's own headers would lose to the user's token on the command line."""
    request.headers["X-Auth-Token"] = token
    return request


@schemathesis.hook
def before_call(context, case, kwargs):
    known = OPERATIONS[case.operation.label.removesuffix("/")]
    is_real = next(TURNS[case.operation.label, case.method])
    for name, value in (case.path_parameters or {}).items():
        would_spoil = case.method != "GET" and str(value) in NEEDED
        if name == "project" or is_real or would_spoil or random.random() < 0.5:
            case.path_parameters[name] = known["path"][name]
    if "token" in known and (is_real or random.random() < 0.5):
        kwargs["auth"] = partial(with_token, known["token"])
    if not isinstance(case.body, dict) or random.random() < 0.3:
        return
    for name in case.body.keys() & {"config_id", "reading"} & known.keys():
        case.body[name] = known[name]
    if case.path.endswith(("/stacks", "/preview", "/validate", "{stack_id}")):
        case.body["template"] = TEMPLATE
        if "stack_name" in case.body:
            case.body["stack_name"] = f"fuzz-{random.getrandbits(32)}"
        for name in DEAD_ENDS:
            if random.random() < 0.9:
                case.body.pop(name, None)
