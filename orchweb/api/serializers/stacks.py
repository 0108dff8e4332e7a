"""The bodies of requests about stacks."""

from typing import Any

from django.conf import settings
from rest_framework.serializers import ValidationError

from orchweb.api.serializers.fields import (
    Body,
    Count,
    DocumentField,
    Flag,
    Map,
    Several,
    Tags,
    Text,
    refuse_nuls,
)
from orchweb.api.serializers.query_strings import CONFIRMED_HELP
from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value
from orchweb.stacks.operations import Options

_ECHOED = frozenset(
    "id name links description stack_id stack_name stack_status stack_status_reason creation_time"  # noqa: SIM905
    " updated_time existing password capabilities notification_topics outputs parent template_description"
    " stack_owner stack_user_project_id deletion_time".split()
)
"""Clients send these along from what they were shown, or for old versions of Heat. They ask for nothing."""


class FilesField(Map):
    """A file may hold any character, since it may be one that `get_file` passes on."""

    def __init__(self, **options: Any) -> None:
        super().__init__(validators=[], **options)

    def to_internal_value(self, data: Value) -> Value:
        files = super().to_internal_value(data)
        refuse_nuls(list(files))
        if wrong := [name for name, text in files.items() if not isinstance(text, str)]:
            raise ValidationError({name: ["A file must be text."] for name in wrong})
        return files


class ExportedResource(Body):
    resource_id = Text()
    resource_data = Map()
    metadata = Map()
    resources = Map()

    def validate_resources(self, resources: dict[str, Value]) -> dict[str, Value]:
        for name, exported in resources.items():
            if not (inner := ExportedResource(data=exported)).is_valid():
                raise ValidationError({name: inner.errors})
        return resources


class ExportedEnvironment(Body):
    parameters = Map()


class Export(ExportedResource):
    template = DocumentField(required=True)
    files = FilesField()
    environment = ExportedEnvironment(required=False)


class StackFields(Body):
    """Every route that takes templates takes these, since clients send the same fields to each."""

    template = DocumentField()
    template_url = Text(help_text="Fetched only from a host that the operator allows.")
    template_name = Text(max_length=1000, help_text="Says that the files are originals, and names the root.")
    files = FilesField()
    environment = DocumentField()
    environment_files = Several()
    parameters = Map()
    strict = Flag(help_text="Makes warnings errors.")
    ignore = Several(help_text="The codes of warnings to leave out.")
    timeout_mins = Count()
    disable_rollback = Flag()
    tags = Tags()
    files_container = Text(help_text="Refused.")
    converge = Flag(help_text="Makes an update also put right what has drifted.")
    rehearse = Flag(help_text="Run on the local cloud, assuming what it lacks. An update cannot change it.")
    fail = Several(help_text="In a rehearsal: the addresses of resources to fail.")  # type: ignore[assignment]
    moves = Map(child=Text(), help_text="For an update: the new address of each resource, by its old one.")
    imports = Map(
        child=Text(allow_blank=False, max_length=1000),
        help_text="By address: the id of an object to take over.",
    )
    cloud = Text(help_text="By default the project's default. An update cannot change it.")

    def validate_ignore(self, names: list[str]) -> list[str]:
        if unknown := next((name for name in names if name not in codes.CATALOGUE), None):
            hint = suggest(unknown, codes.CATALOGUE) or ""
            raise ValidationError(f"There is no code {unknown}. {hint}".strip())
        return names

    def validate(self, attrs: dict[str, Value]) -> dict[str, Value]:
        refusals = {
            "files_container": "Files cannot be fetched from an object store. Send them as files.",
        }
        refused = {name: [why] for name, why in refusals.items() if attrs.get(name)}
        for name, value in self.initial_data.items():
            if name not in self.fields and name not in _ECHOED and value is not None:
                hint = suggest(name, self.fields) or ""
                refused[name] = [f"This request takes no such field. {hint}".strip()]
        if refused:
            raise ValidationError(refused)
        return attrs


class CreateFields(StackFields):
    stack_name = Text(required=True, error_messages={"required": "No stack name specified"})
    adopt_stack_data = DocumentField(help_text="What `abandon` or `export` gave.")

    def validate_adopt_stack_data(self, given: Value) -> Value:
        try:
            exported = load("export", given, settings.LIMITS)[0].data if isinstance(given, str) else given
        except ProblemError as error:
            raise ValidationError(f"Invalid adopt data: {error.problems[0].message}") from None
        Export(data={} if exported is None else exported).is_valid(raise_exception=True)
        return _without_nulls(exported)


def _without_nulls(exported: dict[str, Value]) -> dict[str, Value]:
    kept = {key: value for key, value in exported.items() if value is not None}
    if "environment" in kept:
        kept["environment"] = {key: value for key, value in kept["environment"].items() if value is not None}
    return kept


class UpdateFields(StackFields):
    clear_parameters = Several(help_text="For PATCH: parameters that go back to their defaults.")
    confirmed = Text(help_text=CONFIRMED_HELP)


def options_in(fields: dict[str, Value]) -> Options:
    return Options(
        fields.get("timeout_mins") or None,
        fields.get("disable_rollback"),
        fields.get("tags"),
        cloud=fields.get("cloud") or None,
        rehearse=fields.get("rehearse"),
        fail=fields.get("fail") or (),
        imports=fields.get("imports") or {},
        moves=fields.get("moves") or {},
        repair=bool(fields.get("converge")),
    )


class SnapshotFields(Body):
    name = Text(max_length=255)


class ProtectionFields(Body):
    resources = Several(help_text="Addresses. Leave it out for the whole stack.")

    def validate(self, attrs: dict[str, Value]) -> dict[str, Value]:
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise ValidationError(f"This request takes only the field resources, and not {unknown[0][:100]}.")
        return attrs


class HealthFields(Body):
    mark_unhealthy = Flag(required=True)
    resource_status_reason = Text(max_length=10_000)

    def validate(self, attrs: dict[str, Value]) -> dict[str, Value]:
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise ValidationError(f"Invalid keys in resource mark unhealthy {unknown}")
        return attrs
