"""Stacks, their outputs, their snapshots and their operations."""

import json
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from orchweb.api.links import Link, link
from orchweb.api.serializers.fields import Shape, Time, heat_time
from orchweb.engine import wording
from orchweb.engine.state import Action, StackState
from orchweb.hot.diagnostics import summarise
from orchweb.hot.masking import Secrets
from orchweb.hot.values import MASK, Secret, Value
from orchweb.stacks.models import Operation, Output, Snapshot, Stack

anything = extend_schema_field({})


def parameters_as_text(stack: Stack | StackState, secrets: Secrets) -> dict[str, str]:
    """Heat shows every parameter as text, and a hidden one to nobody."""

    def text(name: str, value: Value) -> str:
        if isinstance(value, list) and name not in stack.json_parameters:
            return ",".join(map(str, value))
        return json.dumps(value) if isinstance(value, list | dict) else str(value)

    return {name: text(name, secrets.mask_value(value)) for name, value in stack.parameters.items()}


class StackIdentity(Shape):
    id = serializers.UUIDField()
    links = serializers.SerializerMethodField()

    def get_links(self, stack: Stack) -> list[Link]:
        return [link("self", self.urls.stack(stack.name, stack.pk))]


class StackSummary(StackIdentity):
    stack_name = serializers.CharField(source="name")
    description = serializers.CharField()
    stack_status = serializers.CharField(source="state")
    stack_status_reason = serializers.CharField(source="reason")
    creation_time = Time(source="created_at")
    updated_time = serializers.SerializerMethodField()
    deletion_time = Time(source="deleted_at", allow_null=True)
    stack_owner = serializers.CharField(source="username", allow_null=True)
    parent = serializers.UUIDField(source="parent_id", allow_null=True)  # type: ignore[assignment]
    stack_user_project_id = serializers.CharField(source="project_id")
    tags = serializers.ListField(child=serializers.CharField())
    cloud = serializers.CharField(source="root_cloud")
    rehearse = serializers.BooleanField(source="root_rehearse")

    def get_updated_time(self, stack: Stack) -> str | None:
        new = stack.action in (Action.INIT, Action.CREATE, Action.ADOPT)
        return None if new else heat_time(stack.updated_at)


class OutputSummary(Shape):
    output_key = serializers.CharField(source="name")
    description = serializers.SerializerMethodField()

    def get_description(self, output: Output) -> str:
        return output.description or wording.NO_OUTPUT_DESCRIPTION


class OutputDetail(OutputSummary):
    output_value = serializers.SerializerMethodField()
    output_error = serializers.SerializerMethodField(help_text="Only if the output is broken.")
    output_reason = serializers.SerializerMethodField(help_text="Only if it reads what was never built.")

    optional = ("output_error", "output_reason")

    @anything
    def get_output_value(self, output: Output) -> Value:
        return self.context["show"](output.root_id, output.value)

    def get_output_error(self, output: Output) -> str:
        return wording.output_error(output.diagnostics)

    def get_output_reason(self, output: Output) -> str:
        return "" if output.errors else output.note


class StackOutput(OutputDetail):
    """An output inside its stack's body, where Heat's tests compare one error whole."""

    def get_output_error(self, output: Any) -> str:
        as_heat = (
            None if output.from_originals else wording.output_error_as_heat(output.diagnostics, output.depth)
        )
        return as_heat or super().get_output_error(output)


class StackDetail(StackSummary):
    description = serializers.SerializerMethodField()  # type: ignore[assignment]
    template_description = serializers.SerializerMethodField("get_description")
    parameters = serializers.SerializerMethodField()
    disable_rollback = serializers.BooleanField()
    timeout_mins = serializers.IntegerField(allow_null=True)
    capabilities = serializers.ListField(default=list)
    notification_topics = serializers.ListField(default=list)
    outputs = StackOutput(many=True, source="shown_outputs", required=False)

    def get_description(self, stack: Stack) -> str:
        return stack.description or wording.NO_DESCRIPTION

    def get_parameters(self, stack: Stack) -> dict[str, str]:
        return parameters_as_text(stack, self.context["masking"](stack.root_id))


class SnapshotDetail(Shape):
    id = serializers.UUIDField()
    name = serializers.SerializerMethodField()
    action = serializers.CharField(default="CREATE")
    status = serializers.CharField(source="operation.status")
    status_reason = serializers.CharField(source="operation.reason")
    creation_time = Time(source="operation.created_at")
    data = serializers.SerializerMethodField()  # type: ignore[assignment]

    def get_name(self, snapshot: Snapshot) -> str | None:
        return snapshot.name or None

    def get_data(self, snapshot: Snapshot) -> dict[str, Any]:
        return dict(self.context["veil"].export(snapshot.data))


class OperationSummary(Shape):
    id = serializers.IntegerField()
    action = serializers.CharField()
    status = serializers.CharField()
    status_reason = serializers.CharField(source="reason")
    user = serializers.CharField(source="user.username", allow_null=True, help_text="Null for a signal.")
    creation_time = Time(source="created_at")
    end_time = Time(source="ended_at", allow_null=True)
    undoes = serializers.IntegerField(source="undoes_id", allow_null=True, help_text="For a rollback.")
    template = serializers.CharField(source="revision.template")
    environment_files = serializers.ListField(source="revision.environments")
    files = serializers.SerializerMethodField()
    parameters = serializers.SerializerMethodField(help_text="Those given apart from the environments.")
    links = serializers.SerializerMethodField()

    def get_files(self, operation: Operation) -> list[str]:
        return list(operation.revision.files)

    def get_parameters(self, operation: Operation) -> dict[str, Any]:
        """A parameter that the stack no longer has may have been hidden, so readers do not see it."""
        veil, current = self.context["veil"], self.context["stack"].root.parameters
        gone = None if veil.lifted else Secret(None)
        return {
            name: MASK if isinstance(current.get(name, gone), Secret) else veil.secrets.mask_value(value)
            for name, value in operation.revision.parameters.items()
        }

    def get_links(self, operation: Operation) -> list[Link]:
        root = self.context["stack"].root
        url = self.urls.stack(root.name, root.pk)
        events = f"{url}/events?operation={operation.pk}&nested_depth=100&sort_dir=asc"
        return [link("self", f"{url}/operations/{operation.pk}"), link("events", events)]


class OperationDetail(OperationSummary):
    sources = serializers.SerializerMethodField(help_text="The text of each file, as it was then.")
    diagnostics = serializers.SerializerMethodField()

    def get_sources(self, operation: Operation) -> dict[str, str]:
        blueprint = operation.revision.load()
        return dict(self.context["veil"].files(blueprint, list(blueprint.files)))

    def get_diagnostics(self, operation: Operation) -> list[dict[str, Any]]:
        return [one.to_json() for one in summarise(cause.diagnostic for cause in operation.causes.all())]
