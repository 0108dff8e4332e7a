"""Texts of Heat's API that its clients match on. `engine.status_reasons` has those that a run writes."""

from typing import Any

NO_DESCRIPTION = "No description"
NO_OUTPUT_DESCRIPTION = "No description given"
GET_FILE_SUMMARY = "A function for including a file inline."


def not_found(entity: str, name: str) -> str:
    return f"The {entity} ({name}) could not be found."


def no_resource(name: str, stack: str) -> str:
    return f"The Resource ({name}) could not be found in Stack {stack}."


def no_output(key: str) -> str:
    return f"Specified output key {key} not found."


def no_events(resource: str) -> str:
    return f"No events found for resource {resource}"


def not_provided(parameter: Any) -> str:
    return f"The Parameter ({parameter}) was not provided."
