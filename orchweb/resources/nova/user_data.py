"""What a server is handed at boot, in each `user_data_format`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from orchweb.cloud import compute_rules
from orchweb.hot import codes
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value, reveal, section_of
from orchweb.resources.fields import sure_refusals
from orchweb.resources.holdings import numbered
from orchweb.resources.resource import Context, Find, Resource
from orchweb.resources.software import COLLECTORS, POLL_URL, own_agent_settings

FOLDERS = ("/var/lib/heat-cfntools", "/var/lib/cloud/data")
"""Where agents look for `cfn-init-data`. Older ones use the second."""

# Both of these run in the guest, on whatever Python and shell its image has.
_PART_HANDLER = f"""\
#part-handler
import os


def list_types():
    return ["text/x-cfninitdata"]


def handle_part(data, ctype, filename, payload):
    if ctype not in list_types():
        return
    for folder in {FOLDERS!r}:
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        path = os.path.join(folder, os.path.basename(filename))
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(payload if isinstance(payload, bytes) else payload.encode("utf-8"))
"""
# The runner does not wait for `tee`, whose pipe a daemon that the script started may hold for ever.
_RUNNER = f"""\
#!/bin/sh
script={FOLDERS[0]}/cfn-userdata
pipe={FOLDERS[0]}/provision-output
log=/var/log/heat-provision.log
command -v cfn-create-aws-symlinks >/dev/null && cfn-create-aws-symlinks
(umask 077; : >>"$log"; rm -f "$pipe"; mkfifo "$pipe")
tee -a "$log" <"$pipe" &
exec >"$pipe" 2>&1
rm "$pipe"
if [ "$(head -c 2 "$script")" = '#!' ]; then
    chmod 700 "$script"
    "$script" || {{ status=$?; echo "$script exited with status $status."; exit $status; }}
elif [ -s "$script" ]; then
    echo "$script was not run, since it does not start with #!."
fi
date >{FOLDERS[0]}/provision-finished
"""
_ACCESS_KEYS = {
    "cfn": ("metadata_url", "access_key_id", "secret_access_key"),
    "heat": ("auth_url", "user_id", "password", "project_id", "region_name"),
    "request": (),
}
"""What each collector needs of a server's credentials."""


def user_data(resource: Resource, context: Context) -> str:
    """The text to boot a server with, before Nova's base64. Raises `ProblemError` if Nova would refuse it."""
    text = _wrapped(resource, context)
    if problems := list(_too_long(len(text.encode()), resource)):
        raise ProblemError(*problems)
    return text


def foreseen_excess(resource: Resource, find: Find) -> Iterator[Problem]:
    """Goes by the texts that are known before the run. What is wrapped around them only adds to it."""
    given = reveal(resource.properties["user_data"])
    takes_configs = resource["user_data_format"] in ("RAW", "SOFTWARE_CONFIG")
    return _too_long(_least_size(given, find if takes_configs else lambda _: None, {}), resource)


def _least_size(text: Value, find: Find, sizes: dict[Resource, int]) -> int:
    """`sizes` are those of the configs met so far, since one may be a part of many."""
    if (config := find(text)) is None:
        return len(text.encode()) if isinstance(text, str) else 0
    if isinstance(body := reveal(config.attributes.get("config")), str):
        return len(body.encode())
    if config not in sizes:
        parts = (part for _, part in numbered(reveal(config.properties.get("parts"))))
        sizes[config] = 0
        sizes[config] = sum(
            _least_size(part.get("config"), find, sizes) for part in parts if part.get("type") == "text"
        )
    return sizes[config]


def _too_long(size: int, resource: Resource) -> Iterator[Problem]:
    hint = "Have the server fetch its large files, or send them in a software deployment."
    if resource["user_data_format"] != "RAW":
        hint += " The wrapping that its user_data_format adds counts too."
    return sure_refusals(compute_rules.in_user_data(size), "user_data", hint)


def _wrapped(resource: Resource, context: Context) -> str:
    text, form = resource["user_data"] or "", resource["user_data_format"]
    if form != "HEAT_CFNTOOLS" and (config := context.software.config(text)):
        body = reveal(config.config) or ""
        text = body if isinstance(body, str) else json.dumps(body)
    if form == "RAW":
        return text
    metadata = reveal(resource.metadata) or {}
    if form == "HEAT_CFNTOOLS":
        return _for_cloud_init(text, metadata, is_for_cfntools=True)
    metadata |= {"deployments": [], "os-collect-config": reveal(collector(resource, context))}
    if ignition := _ignition(text):
        return _for_ignition(ignition, metadata)
    return _for_cloud_init(text, metadata)


def collector(resource: Resource, context: Context) -> Value:
    """The attribute `os_collect_config`: where the server's agent polls, and with which keys."""
    if resource["user_data_format"] != "SOFTWARE_CONFIG":
        return {}
    return agent_settings(resource, context, ["ec2"])


def agent_settings(server: Resource, context: Context, first: Sequence[str] = ()) -> dict[str, Value]:
    """For os-collect-config: the settings in the server's metadata, with those of its transport over them.

    `first` names the collectors that come before the transport's.
    """
    if POLL_URL in server.data:
        name, names = "request", {"metadata_url": server.data[POLL_URL]}
    elif server["software_config_transport"] == "POLL_SERVER_HEAT":
        name = "heat"
        names = {"stack_id": server.stack_path, "resource_name": server.name}
    else:
        name = "cfn"
        # The agent cuts the path at its first dot. The keys alone say which server is asking.
        path = f"{server.name.replace('.', '_')}.Metadata"
        names = {"stack_name": server.stack_path.partition("/")[0], "path": path}
    access = {key: value for key, value in context.poll_access(server).items() if key in _ACCESS_KEYS[name]}
    own = own_agent_settings(server.metadata)
    # The agent merges what it fetches over what it booted with, so only a null undoes an earlier setting.
    earlier = reveal(own | section_of(server.attributes, "os_collect_config"))
    undone = {key: dict.fromkeys(section_of(earlier, key)) for key in COLLECTORS if key in earlier}
    return own | undone | {"collectors": [*first, name, "local"], name: access | names}


def _for_cloud_init(text: str, metadata: Value, *, is_for_cfntools: bool = False) -> str:
    from orchweb.resources.heat import mime

    parts = [mime.part(_PART_HANDLER, "part-handler", "part-handler.py")]
    if is_for_cfntools:
        parts.append(mime.part(text, "x-cfninitdata", "cfn-userdata"))
        parts.append(mime.part(_RUNNER, "x-shellscript", "run-cfn-userdata.sh"))
    elif text:  # cloud-init tells what a plain part is from its first line.
        inner = mime.parts_in(text)
        parts += [mime.part(text, "plain", "userdata")] if inner is None else inner
    if metadata:
        parts.append(mime.part(json.dumps(metadata), "x-cfninitdata", "cfn-init-data"))
    return mime.joined(parts)


def _ignition(text: str) -> dict[str, Any] | None:
    """The text as a config for Ignition, which CoreOS images have in place of cloud-init, if it is one."""
    try:
        config = json.loads(text)
        return dict(config) if config["ignition"]["version"] else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _for_ignition(config: dict[str, Any], metadata: Value) -> str:
    storage = config.get("storage", {})
    if not isinstance(storage, dict) or not isinstance(files := storage.get("files", []), list):
        message = "In an Ignition config, storage must be a map, and its files a list."
        raise ProblemError(codes.WRONG_TYPE(message, at=("properties", "user_data")))
    file: dict[str, Any] = {"mode": 0o640, "contents": {"source": f"data:,{quote(json.dumps(metadata))}"}}
    if str(config["ignition"]["version"]).startswith("2."):
        file["filesystem"] = "root"
    added = [file | {"path": f"{folder}/cfn-init-data"} for folder in FOLDERS]
    return json.dumps(config | {"storage": storage | {"files": files + added}})
