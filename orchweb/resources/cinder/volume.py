import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

from orchweb.cloud import compute_rules
from orchweb.cloud.facts import Demand, Finder
from orchweb.cloud.protocol import CloudAction, CloudError, CloudObject, PassingError
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Unknown, Value, is_known
from orchweb.resources import cinder, fields, glance, nova
from orchweb.resources.base import Step
from orchweb.resources.cinder import detaching
from orchweb.resources.cloud_types import versions
from orchweb.resources.cloud_types.names import problem_of
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import STATUS, Drift
from orchweb.resources.families import Family
from orchweb.resources.fields import Field, name_of, text
from orchweb.resources.resource import CHECKPOINT, RESTORED, SAVED, Context, PlanContext, Resource

_NOT_EXTENDED = "error_extending"
"""The volume is as it was, with all its data."""
_AT_REST = ("available", "in-use", "reserved", _NOT_EXTENDED)
_SOURCES = ("imageRef", "snapshot_id", "source_volid")
_FIRST_TO_GROW_IN_USE = "3.42"
_FIRST_TO_LABEL_BACKUPS = "3.43"
_FIRST_TO_FILL_FROM_BACKUPS = "3.47"
_CINDERS_METADATA = ("readonly", "attached_mode", "src_backup_id")
_AS_THEY_ARE = {
    "display_name": "name",
    "display_description": "description",
    "metadata_values": "metadata",
    "attachments_list": "attachments",
}


class Volume(ObjectType):
    """A disk that outlasts the servers that it is attached to. The deletion policy Snapshot backs it up."""

    name = "OS::Cinder::Volume"
    family = Family.VOLUME
    headlines = ("{size} GiB",)
    object_kind = cinder.VOLUME
    quota = cinder.VOLUMES
    snapshots_on_delete = holds_data = True
    restores = (SAVED,)
    properties = {
        "name": fields.NAME,
        "description": text("What it is for.", updatable=True, reset=""),
        "size": fields.integer("In GB. It can only grow.", 1, updatable=True),
        "volume_type": name_of(cinder.VOLUME_TYPE, updatable=True, shown_as=None),
        "availability_zone": text("Where to place it.", choices=cinder.ZONES),
        "image": name_of(glance.IMAGE, "An image to fill it from.", sent_as="imageRef", shown_as=None),
        "imageRef": fields.old_spelling("image", glance.IMAGE),
        "snapshot_id": name_of(cinder.VOLUME_SNAPSHOT, "A snapshot to fill it from."),
        "source_volid": name_of(cinder.VOLUME, "A volume to copy."),
        "backup_id": name_of(
            cinder.VOLUME_BACKUP, "A backup to fill it from.", updatable=True, shown_as=None
        ),
        "metadata": Field("map", "Keys and values to put on it.", default={}, updatable=True),
        "scheduler_hints": Field(
            "map", "Hints for placement.", sent_as="OS-SCH-HNT:scheduler_hints", shown_as=None
        ),
        "read_only": fields.flag(
            "Whether servers may only read it. To change that, it is detached and attached again.",
            updatable=True,
            sent_as=None,
        ),
        "multiattach": fields.flag("Ignored. Cinder takes it from the type.", default=False, sent_as=None),
    }
    attributes = {
        "display_name": "Its name.",
        "display_description": "What it is for.",
        "size": "Its size in GB, as text.",
        "status": "Its status.",
        "availability_zone": "Where it is.",
        "volume_type": "Its type.",
        "snapshot_id": "The snapshot that it was filled from.",
        "source_volid": "The volume that it is a copy of.",
        "created_at": "When it was made.",
        "bootable": "Whether a server can boot from it, as text.",
        "encrypted": "Whether it is encrypted, as text.",
        "multiattach": "Whether several servers can share it, as text.",
        "metadata": "Its metadata, as JSON text.",
        "metadata_values": "Its metadata.",
        "attachments": "Its attachments, as text.",
        "attachments_list": "Its attachments.",
    }
    changing_attributes = ("status", "attachments", "attachments_list", "metadata", "metadata_values", "show")
    follows = {
        "display_name": ("name",),
        "display_description": ("description",),
        **dict.fromkeys(("metadata", "metadata_values"), ("metadata", "read_only")),
        **dict.fromkeys(("encrypted", "multiattach"), ("volume_type",)),
    }
    clues = {"gigabytes": "size", "availability zone": "availability_zone"}

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        is_copy = isinstance(source := values["source_volid"], Unknown) and _is_a_volume(source.referent)
        sources = {**values, "source_volid": True} if is_copy else values
        yield from fields.at_most_one(sources, "image", "snapshot_id", "source_volid", "backup_id")
        if values["multiattach"] is True:
            message, at = (
                "multiattach has no effect: Cinder takes it from the volume's type.",
                ("properties", "multiattach"),
            )
            hint = "Leave it out, and give a volume_type whose metadata has multiattach: <is> True."
            yield codes.CONSTRAINT(message, at=at, hint=hint).as_warning()
        yield from fields.at_least_one(values, "size", "snapshot_id", "source_volid", "backup_id")
        for name in ("name", "description"):
            yield from fields.sure_refusals(compute_rules.in_length(values[name], f"The {name}"), name)
        flaws = compute_rules.in_metadata(
            fields.known_texts(values["metadata"]), compute_rules.VOLUME_KEY_MARKS
        )
        yield from fields.sure_refusals(flaws, "metadata")

    def features(self, resource: Resource) -> Iterator[versions.Feature]:
        if not resource.physical_id and (fields.given(resource["backup_id"]) or RESTORED in resource.data):
            at: Path = ("properties", "backup_id")
            yield versions.Feature(
                "A volume from a backup_id", cinder.SERVICE, _FIRST_TO_FILL_FROM_BACKUPS, at
            )
        if resource.deletion_policy == "Snapshot":
            at = ("deletion_policy",)
            yield versions.Feature(
                "The deletion_policy Snapshot", cinder.SERVICE, _FIRST_TO_LABEL_BACKUPS, at
            )

    def plan(self, resource: Resource, context: PlanContext) -> Iterator[Problem]:
        yield from super().plan(resource, context)
        if resource.previous is None:
            return
        new, old = values_of(resource), values_of(resource, resource.previous)
        size = resource.data.get("size", 0)
        if isinstance(new["size"], int) and new["size"] != old["size"] and new["size"] < size:
            message = "A volume cannot shrink, and this one has {size} GB."
            problem = codes.CONSTRAINT(message, size=size, at=("properties", "size"))
            # The files from before a failed update have to deploy again.
            is_as_before = context.undoing or new["size"] == resource.data.get(CHECKPOINT, {}).get("size")
            yield problem.as_warning() if is_as_before else problem
        if is_known(new["backup_id"]) and new["backup_id"] not in (None, old["backup_id"]):
            message = "orchweb does not restore a backup over a volume that exists."
            hint = "Give the resource a new name, to have a new volume made from the backup."
            yield codes.UNSUPPORTED_FEATURE(message, at=("properties", "backup_id"), hint=hint)

    def interruption(self, resource: Resource, changed: Collection[str]) -> str:
        """Only the cloud knows whether the volume is attached, since another stack may have done that."""
        detaches = "read_only" in changed and resource.properties["read_only"] is not None
        return "if attached, it is detached and attached again, so unmount it first" if detaches else ""

    def further_demand(self, values: Mapping[str, Any], find: Finder) -> Demand:
        return {cinder.STORAGE: values["size"] if isinstance(values["size"], int) else None}

    def checkpoint(self, resource: Resource) -> dict[str, Value]:
        return {"size": resource["size"]}

    def restoration(self, old: Resource, saved: Mapping[str, Value]) -> Literal["replace"]:
        """A restore over the old volume would destroy it before the backup has proved good."""
        return "replace"

    def request(self, step: StepContext) -> dict[str, Any]:
        request = super().request(step) | {"metadata": fields.as_texts(step["metadata"])}
        if (restored := step.data.get(RESTORED)) and not step.id:
            backup = step.cloud.get(cinder.VOLUME_BACKUP, backup_id := restored[SAVED]["id"]) or {}
            request = {key: value for key, value in request.items() if key not in _SOURCES}
            return request | {"backup_id": backup_id, "size": max(step["size"] or 0, backup.get("size", 0))}
        if step["backup_id"] and not step["size"] and not step.id:
            request["size"] = (step.cloud.get(cinder.VOLUME_BACKUP, step["backup_id"]) or {}).get("size")
        return request

    def is_busy(self, found: CloudObject) -> bool:
        return found["status"] not in _AT_REST and not self.fault(found)

    def is_busy_with(self, error: CloudError) -> bool:
        return nova.is_busy_with(error)

    def fault(self, found: CloudObject) -> str | None:
        status = found["status"]
        return f"Its status is {status}." if status.startswith("error") and status != _NOT_EXTENDED else None

    def is_going(self, found: CloudObject) -> bool:
        return bool(found["status"] == "deleting")

    def is_ruined(self, step: StepContext, found: CloudObject) -> bool:
        """Any other fault is that of one action on the volume, and an administrator can reset it."""
        return found["status"] == "error" if step.resource.served else super().is_ruined(step, found)

    def change(self, step: StepContext, found: CloudObject) -> Step:
        if wait := self._change_while_free(step, found):
            return wait
        if _must_grow(step, found):
            return self._grow(step)
        if "volume_type" in step.pending and self._has_other_type(step, found):
            return self._act(step, "volume_type", CloudAction.RETYPE, {"new_type": step["volume_type"]})
        step.applied("size", "volume_type", "backup_id")
        return super().change(step, found)

    def _change_while_free(self, step: StepContext, found: CloudObject) -> Step:
        """Whether or not the cloud makes the change, the volume goes back to its servers."""
        grows = _must_grow(step, found) and not versions.offers(
            step.cloud, cinder.SERVICE, _FIRST_TO_GROW_IN_USE
        )
        name = "size" if grows else "read_only" if _has_other_access(step, found) else None
        if name and not step.recall("refusal"):
            try:
                if wait := detaching.take_off(step, found):
                    return wait
                flag = {"readonly": step["read_only"]}
                return self._grow(step) if grows else self._act(step, name, CloudAction.SET_READ_ONLY, flag)
            except CloudError as error:
                if isinstance(error, PassingError) or self.is_busy_with(error):
                    raise
                step.note("refusal", [name, str(error), error.request_id])
        if wait := detaching.put_back(step, found):
            return wait
        if refusal := step.recall("refusal"):
            raise ProblemError(problem_of(CloudError(*refusal[1:])).inside("properties", refusal[0]))
        return None

    def _grow(self, step: StepContext) -> Step:
        return self._act(step, "size", CloudAction.EXTEND, {"new_size": step["size"]})

    def _has_other_type(self, step: StepContext, found: CloudObject) -> bool:
        wanted = step["volume_type"] and step.cloud.get(cinder.VOLUME_TYPE, step["volume_type"])
        return found["volume_type"] not in (wanted["id"], wanted["name"]) if wanted else False

    def _act(self, step: StepContext, name: str, action: CloudAction, arguments: dict[str, Any]) -> Step:
        if step.recall(name):
            message = "The cloud gave up changing the volume's {name}."
            raise ProblemError(codes.CLOUD_ERROR(message, name=name, at=("properties", name)))
        self.act(step, action, arguments)
        step.note(name)
        return step.wait(f"the volume's new {name}")

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        """As in Heat, a new volume is given the flag even if it is false, which its metadata then shows."""
        is_new = step["read_only"] is not None and not step.resource.served
        if differs := (is_new or _has_other_access(step, found)) and not found["attachments"]:
            self.act(step, CloudAction.SET_READ_ONLY, {"readonly": step["read_only"]})
        return differs

    def before_removal(self, step: StepContext, found: CloudObject) -> Step:
        if self.is_busy(found):
            return self.wait_until_ready(step)
        if step.resource.deletion_policy != "Snapshot" or (self.fault(found) and not step.resource.served):
            return None
        backup = self._back_up(step, step.resource.token)
        if backup["status"] == "error":
            step.cloud.delete(cinder.VOLUME_BACKUP, backup["id"])  # So that the next try makes another.
            message = "The volume was kept, because its backup failed: {reason}"
            problem = codes.CLOUD_ERROR(message, reason=backup.get("fail_reason"))
            raise ProblemError(problem.inside("deletion_policy"))
        return None if backup["status"] == "available" else step.wait("the volume's backup")

    def snapshot(self, resource: Resource, context: Context) -> Step:
        return self.attempt(self._save, resource, context)

    def _save(self, step: StepContext) -> Step:
        backup = self._back_up(step, f"{step.resource.token}/{step.resource.started_at.isoformat()}")
        step.data[SAVED] = {"kind": str(cinder.VOLUME_BACKUP), "id": backup["id"]}
        if backup["status"] == "error":
            message = "The volume's backup failed: {reason}"
            raise ProblemError(codes.CLOUD_ERROR(message, reason=backup.get("fail_reason")))
        return None if backup["status"] == "available" else step.wait("the volume's backup")

    def _back_up(self, step: StepContext, token: str) -> CloudObject:
        """The backup that has the token, which is begun if there is none. Cinder's answer has no status."""
        backups = versions.Feature("A volume's backup", cinder.SERVICE, _FIRST_TO_LABEL_BACKUPS, ())
        versions.require(step.cloud, [backups])
        wanted = {"volume_id": step.id, "name": step.resource.physical_name, "force": True}
        found = step.cloud.find(cinder.VOLUME_BACKUP, token)
        return found or {"status": "creating"} | step.cloud.create(cinder.VOLUME_BACKUP, wanted, token)

    def expected(self, step: StepContext) -> dict[str, Value]:
        return super().expected(step) | {"metadata": fields.as_texts(step["metadata"] or {})}

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        """Only an import compares what a volume was filled from. After a restore, that is a backup."""
        entries, given = (found.get("metadata") or {}).items(), step["metadata"] or {}
        metadata = {key: value for key, value in entries if key in given or key not in _CINDERS_METADATA}
        shown = super().shown(step, found) | {"metadata": metadata, "read_only": _is_read_only(found)}
        return {name: shown[name] for name in shown if name not in _SOURCES or not step.resource.served}

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        for drift in super().compare(step, found):
            is_larger = drift.name == "size" and drift.found > drift.expected
            yield replace(drift, in_place=False) if is_larger else drift
        if step["image"] and not step.resource.served and not _may_hold_image(step, found):
            yield Drift(("image",), step["image"], found.get("volume_image_metadata", {}).get("image_id"))
        if self._has_other_type(step, found):
            yield Drift(("volume_type",), step.resource["volume_type"], found["volume_type"])
        if found["status"] == _NOT_EXTENDED:
            yield Drift((STATUS,), "in order", _NOT_EXTENDED, in_place=False)

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        """Heat gives most of these as text, and templates count on that."""
        step.data["size"] = found["size"]
        step.data.pop(RESTORED, None)
        as_text = {name: str(found.get(name)) for name in self.attributes}
        whole = {name: found.get(key) for name, key in _AS_THEY_ARE.items()}
        return as_text | whole | {"metadata": json.dumps(found["metadata"])}


def _is_a_volume(resource: Resource | None) -> bool:
    return resource is not None and resource.resource_type.name == Volume.name


def _may_hold_image(step: StepContext, found: CloudObject) -> bool:
    """The image's name may have passed to another since."""
    if not (image := found.get("volume_image_metadata")):
        return found.get("bootable") != "false"
    return bool(step["image"] == image.get("image_id") or step.resource["image"] == image.get("image_name"))


def _must_grow(step: StepContext, found: CloudObject) -> bool:
    return "size" in step.pending and bool((step["size"] or 0) > found["size"])


def _has_other_access(step: StepContext, found: CloudObject) -> bool:
    return step["read_only"] not in (None, _is_read_only(found))


def _is_read_only(found: CloudObject) -> bool:
    return (found.get("metadata") or {}).get("readonly") == "True"
