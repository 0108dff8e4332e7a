"""The bodies of requests about software configs and deployments."""

from rest_framework import serializers

from orchweb.api.serializers.fields import Body, DocumentField, Flag, Map, Several, Text, refuse_nuls

_TYPES = ["String", "Number", "CommaDelimitedList", "Json", "Boolean"]


class PortSerializer(Body):
    """An input or an output of a config."""

    name = Text(required=True)
    description = Text()
    type = serializers.ChoiceField(_TYPES, default="String")


class Input(PortSerializer):
    default = serializers.JSONField(required=False, validators=[refuse_nuls])
    value = serializers.JSONField(required=False, validators=[refuse_nuls])
    replace_on_change = Flag()


class ResultSerializer(PortSerializer):
    error_output = Flag(default=False)


class ConfigFields(Body):
    name = Text(max_length=255)
    group = Text(max_length=255)
    config = DocumentField()
    inputs = Several(Input())
    outputs = Several(ResultSerializer())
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
