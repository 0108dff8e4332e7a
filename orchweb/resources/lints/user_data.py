"""User data that cloud-init ignores, cannot read, or partly loses when it merges the parts."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, reveal
from orchweb.resources.heat.cloud_config import CloudConfig
from orchweb.resources.heat.multipart_mime import MultipartMime
from orchweb.resources.heat.software_config import SoftwareConfig
from orchweb.resources.holdings import numbered
from orchweb.resources.lints import cloud_configs
from orchweb.resources.lints.networks import SERVER, value_at
from orchweb.resources.resource import Resource
from orchweb.resources.survey import DraftText, Findings, Survey

_COLLECTIONS = (
    *("runcmd", "bootcmd", "write_files", "packages", "users", "groups", "ssh_authorized_keys", "mounts"),
    *("fs_setup", "disk_setup", "yum_repos", "apt", "snap", "ca_certs", "ca-certs"),
)
"""The settings that authors expect to add up. No other key is ever named, since it may be of a secret."""
_READ_SUBTYPES = ("plain", "cloud-config", "x-shellscript", "x-not-multipart", "jinja2")
_MIME = re.compile(r"\s*(?:Content-Type: *multipart/|MIME-Version:)", re.IGNORECASE)
_NEAR_HEADER = re.compile(
    r"\s*(?:#[ !]+cloud[-_ ]config|#cloud[_ ]?config|#cloud-init)[ \t]*\r?\n", re.IGNORECASE
)
_MERGE = "merge_how: 'dict(recurse_array,no_replace)+list(append)'"


class _ConfigPart(Struct, frozen=True):
    """A cloud-config in a multipart message."""

    name: str
    index: int
    """Which of the message's own parts is it, or holds it."""
    settings: Mapping[str, Value]


def review(survey: Survey) -> Findings:
    return _UserData(survey).review()


class _UserData:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._text, self._read, self._parts = (
            cache(survey.text),
            cache(cloud_configs.read),
            cache(self._parts_of),
        )
        self._used: dict[tuple[Resource, Path], None] = {}
        """The properties whose text is handed to cloud-init."""

    def review(self) -> Findings:
        for server in self._survey.samples(SERVER):
            yield from ((server, problem) for problem in self._in_server(server))
        for message in self._survey.samples(MultipartMime.name):
            problems = (*self._in_headers(message), *self._overwritten(message))
            yield from ((message, problem) for problem in problems)
        for config in self._survey.samples(SoftwareConfig.name):
            if isinstance(text := config["config"], str) and cloud_configs.is_cloud_config(text):
                self._used[config, ("config",)] = None
        for resource, path in self._used:
            yield from ((resource, problem) for problem in self._in_text(self._text(resource, path), path))

    def _config(self, resource: Resource, path: Path) -> Resource | None:
        found = self._survey.find(value_at(resource, path))
        return (
            found
            if found and isinstance(found.resource_type, SoftwareConfig) and not found.external
            else None
        )

    def _use(self, resource: Resource, path: Path) -> str:
        """The text of a property, or of the SoftwareConfig that it names, to be checked in its turn."""
        if config := self._config(resource, path):
            if config.resource_type.name != SoftwareConfig.name:
                return "#cloud-config" if config.resource_type.name == CloudConfig.name else ""
            resource, path = config, ("config",)
        self._used[resource, path] = None
        return self._text(resource, path).text

    def _in_server(self, server: Resource) -> Iterator[Problem]:
        path = ("user_data",)
        text, config = self._use(server, path), self._config(server, path)
        if server["user_data_format"] != "HEAT_CFNTOOLS":
            return
        if config:
            message = (
                "With the user_data_format HEAT_CFNTOOLS, the server gets the id of {name} and not its text."
            )
        elif cloud_configs.is_cloud_config(text) or _MIME.match(text):
            message = (
                "With the user_data_format HEAT_CFNTOOLS, user data must be a script, and this is ignored."
            )
        else:
            return
        hint = (
            "That format is the default. Set user_data_format to RAW, or for deployments to SOFTWARE_CONFIG."
        )
        about: dict[str, Value] = {"name": config.name} if config else {}
        yield codes.USER_DATA_IGNORED(message, at=("properties", *path), hint=hint, **about)

    def _in_text(self, draft: DraftText, path: Path) -> Iterator[Problem]:
        at = ("properties", *path)
        if _NEAR_HEADER.match(draft.text):
            message = "cloud-init ignores this text, since its first line is not exactly #cloud-config."
            yield codes.USER_DATA_IGNORED(message, at=draft.place_of(1) or at)
        if not cloud_configs.is_cloud_config(draft.text):
            return
        found = self._read(draft.text)
        if found.fault:
            place = draft.place_of(found.line)
            hint = "cloud-init skips all of it, and the server still boots."
            hint += "" if place else f" Look at line {found.line} of the text."
            yield codes.BAD_CLOUD_CONFIG(
                "This #cloud-config {fault}.", fault=found.fault, at=place or at, hint=hint
            )
        for key, line in found.repeated.items():
            if key in _COLLECTIONS:
                message = "This #cloud-config has the key {name} twice, and only the last one counts."
                yield codes.DUPLICATE_KEY(message, name=key, at=draft.place_of(line) or at)

    def _in_headers(self, message: Resource) -> Iterator[Problem]:
        scripts: set[str] = set()
        for index, part in numbered(message["parts"]):
            at, text = ("properties", "parts", index), self._use(message, ("parts", index, "config"))
            if cloud_configs.is_cloud_config(text) and (key := _hiding_key(part)):
                yield codes.USER_DATA_IGNORED(
                    "With this {name}, cloud-init does not take the part for a cloud-config.",
                    name=key,
                    at=(*at, key),
                    hint="Leave type out." if key == "type" else "Set subtype to cloud-config.",
                )
            elif text.startswith("#!") and isinstance(name := part["filename"], str) and name:
                if name in scripts:
                    reason = "An earlier script has this filename too, and this one overwrites it."
                    yield codes.PART_OVERWRITTEN(reason, at=(*at, "filename"))
                scripts.add(name)

    def _parts_of(self, message: Resource) -> list[_ConfigPart]:
        """Of a message within it, only what is left after its own parts have been merged."""
        found = []
        for index, part in numbered(message["parts"]):
            config = self._config(message, path := ("parts", index, "config"))
            name = config.name if config else f"part {index + 1}"
            if config and config.resource_type.name == MultipartMime.name:
                inner = self._parts(config) if part["type"] == "multipart" else ()
                merged = {key: value for piece in inner for key, value in piece.settings.items()}
                found.append(_ConfigPart(name, index, merged))
            elif _hiding_key(part):
                continue
            elif config and config.resource_type.name == CloudConfig.name:
                settings = reveal(config.properties["cloud_config"])
                found.append(_ConfigPart(name, index, settings if isinstance(settings, dict) else {}))
            elif cloud_configs.is_cloud_config(text := self._use(message, path)):
                found.append(_ConfigPart(name, index, self._read(text).settings))
        return found

    def _overwritten(self, message: Resource) -> Iterator[Problem]:
        """How a part is merged into those before it is for that part alone to say."""
        setters: dict[str, _ConfigPart] = {}
        for part in self._parts(message):
            keys = [key for key in _COLLECTIONS if key in part.settings]
            lost = [
                key
                for key in keys
                if key in setters and _loses(setters[key].settings[key], part.settings[key])
            ]
            if lost and not {"merge_how", "merge_type"} & part.settings.keys():
                yield codes.PART_OVERWRITTEN(
                    "{name} replaces the {keys} of {earlier}, since cloud-init does not add them up.",
                    keys=lost,
                    earlier=list(dict.fromkeys(setters[key].name for key in lost)),
                    name=part.name,
                    at=("properties", "parts", part.index),
                    hint=f"Add this to {part.name}: {_MERGE}",
                )
            setters |= dict.fromkeys(keys, part)


def _hiding_key(part: Mapping[str, Value]) -> str | None:
    """The key of a part that keeps cloud-init from reading its first line."""
    if part["type"] == "multipart":
        return "type"
    key = "subtype" if part["subtype"] else "filename"
    if not (isinstance(given := part[key], str) and given):
        return None
    return None if (given if key == "subtype" else posixpath.splitext(given)[0]) in _READ_SUBTYPES else key


def _loses(earlier: Value, later: Value) -> bool:
    if isinstance(earlier, list):
        return bool(earlier) and not (
            isinstance(later, list) and set(map(repr, earlier)) <= set(map(repr, later))
        )
    return (
        isinstance(earlier, dict)
        and bool(earlier)
        and not (isinstance(later, dict) and earlier.keys() <= later.keys())
    )
