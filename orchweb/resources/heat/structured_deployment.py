from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Secret, Value, conceal, reveal
from orchweb.resources import fields
from orchweb.resources.heat.software_deployment import SoftwareDeployment
from orchweb.resources.resource import Resource
from orchweb.resources.software import Config


class StructuredDeployment(SoftwareDeployment):
    """A deployment that puts its inputs into the data of a StructuredConfig."""

    name = "OS::Heat::StructuredDeployment"
    properties = SoftwareDeployment.properties | {
        "input_key": fields.text("The key that stands for an input.", default="get_input"),
        "input_values_validate": fields.choice(
            "With STRICT an unknown input is an error, and with LAX it is null.",
            "LAX",
            "STRICT",
            default="LAX",
        ),
    }

    def derive(self, source: Config, inputs: list[dict[str, Value]], resource: Resource) -> Value:
        values = {reveal(item["name"]): item["value"] for item in inputs}
        key, strict = resource["input_key"], resource["input_values_validate"] == "STRICT"

        def fill(data: Value) -> Value:
            if isinstance(data, Secret):
                return conceal(fill(data.value))
            if not isinstance(data, dict):
                return [fill(item) for item in data] if isinstance(data, list) else data
            if len(data) != 1 or not isinstance(name := reveal(data.get(key)), str):
                return {entry: fill(item) for entry, item in data.items()}
            if strict and name not in values:
                message = "The config reads the input {value}, which it neither declares nor is given."
                at, hint = ("properties", "input_values"), suggest(name, values)
                raise ProblemError(codes.MISSING_PARAMETER(message, value=data[key], at=at, hint=hint))
            return values.get(name)

        return fill(source.config) or {}
