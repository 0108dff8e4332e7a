"""Software configs and deployments."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from orchweb.api.serializers.fields import Body, Document, Flag, Map, Several, Shape, Text, Time, refuse_nuls
from orchweb.hot.values import Value

_TYPES = ["String", "Number", "CommaDelimitedList", "Json", "Boolean"]


class Port(Body):
    """An input or an output of a config."""

    name = Text(required=True)
    description = Text()
    type = serializers.ChoiceField(_TYPES, default="String")


class Input(Port):
    default = serializers.JSONField(required=False, validators=[refuse_nuls])
    value = serializers.JSONField(required=False, validators=[refuse_nuls])
    replace_on_change = Flag()


class Result(Port):
    error_output = Flag(default=False)


class ConfigFields(Body):
    name = Text(max_length=255)
    group = Text(max_length=255)
    config = Document()
    inputs = Several(Input())
    outputs = Several(Result())
    options = Map()


class DeploymentChange(Body):
    config_id = Text()
    action = Text(max_length=255)
    status = Text(max_length=255)
    status_reason = Text(max_length=10_000)
    input_values = Map()
    output_values = Map(validators=[])


class DeploymentFields(DeploymentChange):
    config_id = Text(required=True, allow_blank=False)
    server_id = Text(required=True, allow_blank=False, max_length=255)


@extend_schema_field({})
class Veiled(serializers.Field[Value, Value, Value, Value]):
    """A stored value that may hold secrets."""

    def get_attribute(self, instance: Value) -> Value:
        return self.context["show"](getattr(instance, "root_id", None), super().get_attribute(instance))

    def to_representation(self, value: Value) -> Value:
        return value


class ConfigSummary(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    group = serializers.CharField()
    creation_time = Time(source="created_at")


class ConfigDetail(ConfigSummary):
    config = Veiled()
    inputs = Veiled()
    outputs = Veiled()
    options = Veiled()


class DeploymentDetail(Shape):
    id = serializers.UUIDField()
    server_id = Veiled()
    config_id = serializers.UUIDField()
    action = serializers.CharField()
    status = serializers.CharField()
    status_reason = serializers.CharField()
    input_values = Veiled()
    output_values = Veiled()
    creation_time = Time(source="created_at")
    updated_time = Time(source="updated_at", required=False)

    optional = ("updated_time",)
