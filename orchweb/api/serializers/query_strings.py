"""The query strings that routes take."""

from typing import Any

from rest_framework import serializers

from orchweb.api.serializers.fields import Count, Flag, Query, Several, Tags, Text
from orchweb.hot.values import Value

MAX_ALTERNATIVES = 100
"""For a filter that becomes a chain of ORs, whose length SQLite limits."""
CONFIRMED_HELP = "Refuse to destroy a cloud object, unless this is the `digest` of the operation's plan."


class Keyword(Text):
    """An action or a status, in either case."""

    def to_internal_value(self, data: Value) -> str:
        return super().to_internal_value(data).upper()


class PageQuery(Query):
    limit = Count()
    marker = serializers.UUIDField(required=False, help_text="The id of the last item of the page before.")
    sort_keys = Several()
    sort_dir = serializers.ChoiceField(["asc", "desc"], required=False)


class ProjectPageQuery(PageQuery):
    global_tenant = Flag(help_text="Refused: a token is good for one project.")


class StacksQuery(ProjectPageQuery):
    id = Several(serializers.UUIDField())
    name = Several()
    stack_name = Several()
    status = Several(Keyword(), max_length=MAX_ALTERNATIVES)
    stack_status = Several(Keyword(), max_length=MAX_ALTERNATIVES)
    stack_status_reason = Several()
    action = Several(Keyword())
    stack_action = Several(Keyword())
    tenant = Several()
    username = Several()
    stack_owner = Several()
    owner_id = Several(serializers.UUIDField())
    parent = Several(serializers.UUIDField())  # type: ignore[assignment]
    disable_rollback = Several(Flag())
    timeout_mins = Several(Count())
    tags = Tags(help_text="It has all of these.")
    tags_any = Tags(help_text="It has one of these.")
    not_tags = Tags(help_text="It lacks one of these.")
    not_tags_any = Tags(help_text="It has none of these.")
    show_deleted = Flag()
    show_nested = Flag()
    show_hidden = Flag(help_text="Include stacks with the tag `hidden`.")
    with_count = Flag()


class StackQuery(Query):
    resolve_outputs = Flag(default=True)


class ConfirmedQuery(Query):
    confirmed = Text(help_text=CONFIRMED_HELP)


class GiveUpQuery(ConfirmedQuery):
    give_up = Several(help_text="The addresses of resources to forget instead of deleting.")


class PlanQuery(Query):
    operation = serializers.ChoiceField(["retry", "repair", "rollback", "restore", "delete"])
    snapshot = Text(help_text="For a restore: the snapshot's id.")
    give_up = Several(help_text="For a retry or a delete: the resources to forget instead of deleting.")


class NestedQuery(Query):
    show_nested = Flag()


class ValidateQuery(NestedQuery):
    ignore_errors = serializers.RegexField(
        r"^99001(,99001)*$",
        required=False,
        help_text="Heat's one code is for services that are absent, and validation asks for none.",
        error_messages={"invalid": "Invalid codes in ignore_errors."},
    )


class ResourcesQuery(Query):
    id = Several(serializers.UUIDField())
    name = Several()
    type = Several(max_length=MAX_ALTERNATIVES, help_text="Any part of the type's name.")
    status = Several(Keyword(), max_length=MAX_ALTERNATIVES, help_text="Such as FAILED, or CREATE_FAILED.")
    action = Several(Keyword())
    physical_resource_id = Several()
    nested_depth = Count()
    with_detail = Flag()

    def validate(self, attrs: Value) -> Value:
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError(f"Invalid filter parameters {unknown}")
        return attrs


class ResourceQuery(Query):
    with_attr = Several()


class EventsQuery(PageQuery):
    resource_name = Several()
    resource_type = Several()
    resource_status = Several(Keyword(), max_length=MAX_ALTERNATIVES)
    resource_action = Several(Keyword())
    operation = Several(Count(), help_text="The id of an operation.")
    nested_depth = Count()


class OperationsQuery(PageQuery):
    marker = Count()  # type: ignore[assignment]


class DeploymentsQuery(Query):
    server_id = Text()


class TypesQuery(Query):
    name = Text(max_length=500, help_text="A regular expression.")
    support_status = serializers.ChoiceField(
        ["SUPPORTED", "UNSUPPORTED", "DEPRECATED", "HIDDEN", "UNKNOWN"], required=False
    )
    version = Text(help_text="Refused: types here have no version.")
    with_description = Flag()


class TypeTemplateQuery(Query):
    template_type = serializers.ChoiceField(["cfn", "hot"], default="cfn")


class FunctionsQuery(Query):
    with_condition_func = Flag()


class ProvenanceQuery(Query):
    path = Text(required=True, help_text="Such as outputs.url, or web.properties.networks.0.port")
    reveal = Flag(help_text="Show secrets, to one who may see them.")


class GraphQuery(Query):
    def get_fields(self) -> dict[str, Any]:
        return {"as": serializers.ChoiceField(["json", "dot", "svg"], default="json")}
