"""What the keys of templates and environments are for, and how each function's argument is written."""

from collections.abc import Mapping

from orchweb.authoring.assist.forms import Candidate, NameKind, Offer, paragraphs
from orchweb.hot.functions.urls import PARTS
from orchweb.hot.versions import WALLABY

MEANINGS = {
    "heat_template_version": "The version of the language, which decides the functions and keys that exist.",
    "description": "A text for people to read.",
    "parameter_groups": "Puts parameters in groups, and in order, for forms.",
    "parameters": "The values that a template is given.",
    "resources": "What the stack is made of.",
    "outputs": "The values that the stack gives to its user, or to its parent.",
    "conditions": "Named conditions, for resources, outputs and the function if.",
    "properties": "The settings that the type takes. For a template, they are its parameters.",
    "metadata": "Data that is kept with the resource.",
    "depends_on": "Resources that must be complete before this one starts.",
    "deletion_policy": "What becomes of the cloud's object when the resource is deleted.",
    "update_policy": "How a group creates and updates its members.",
    "condition": "Unless this holds, the resource does not exist, or the output is null.",
    "external_id": "The id of an object that exists already, and that the stack leaves alone.",
    "value": "What the output gives.",
    "default": "The value, if none is given.",
    "constraints": "What the value must satisfy.",
    "hidden": "Whether the value is a secret, which is masked wherever it is shown.",
    "label": "The name that forms show.",
    "immutable": "Whether an update is refused if it changes the value.",
    "tags": "Words for other tools to sort parameters by.",
    "range": "The least and the greatest number, as min and max.",
    "length": "The least and the greatest length, as min and max.",
    "modulo": "The number leaves offset when it is divided by step.",
    "allowed_values": "The list of choices.",
    "allowed_pattern": "A regular expression that the whole text must match.",
    "custom_constraint": "The name of a check of a format, or of an object on the cloud.",
    "parameter_defaults": "Values for parameters of these names in any template, unless one is passed in.",
    "resource_registry": "Maps the names of types to templates, or to other types.",
    "parameter_merge_strategies": "How a value here is combined with that of an earlier environment.",
    "encrypted_param_names": "The parameters that Heat stores encrypted.",
    "event_sinks": "Where Heat sends events. orchweb ignores them.",
    "hooks": "Where an operation pauses until it is told to go on.",
    "restricted_actions": "What an update may not do to the resource.",
    "base_url": "What the paths of templates here are relative to.",
}
_REPLACING = ("template", "params")
ARGUMENT_KEYS = {
    "str_replace": _REPLACING,
    "str_replace_strict": _REPLACING,
    "str_replace_vstrict": _REPLACING,
    "repeat": ("for_each", "template", "permutations"),
    "yaql": ("expression", "data"),
    "make_url": PARTS,
}
ARGUMENTS = {name: f"{{{', '.join(keys)}}}" for name, keys in ARGUMENT_KEYS.items()} | {
    "get_param": "name, or [name, key, ...]",
    "get_attr": "[resource, attribute, key, ...]",
    "get_resource": "resource",
    "get_file": "path",
    "list_join": "[delimiter, list, ...]",
    "digest": "[algorithm, text]",
    "str_split": "[delimiter, text, index]",
    "map_merge": "[map, ...]",
    "map_replace": "[map, {keys, values}]",
    "if": "[condition, if true, if false]",
    "filter": "[values to drop, list]",
    "list_concat": "[list, ...]",
    "list_concat_unique": "[list, ...]",
    "contains": "[value, list or text]",
    "equals": "[a, b]",
    "not": "condition",
    "and": "[condition, ...]",
    "or": "[condition, ...]",
}


def keys_of(since: Mapping[str, str], version: str = WALLABY) -> Offer:
    """`since` gives the version that brought each key."""
    return lambda wanted: (
        Candidate(name, NameKind.KEY, about=paragraphs(MEANINGS.get(name)), is_offered=first <= version)
        for name, first in since.items()
    )
