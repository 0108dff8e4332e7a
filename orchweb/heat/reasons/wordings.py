"""The messages of Heat, from Havana on, that name a place by something other than a path."""

import re

from msgspec import Struct

from orchweb.heat.reasons import written
from orchweb.heat.reasons.text import compact
from orchweb.hot import codes
from orchweb.hot.problems import Code

_NAME = "(.{1,300}?)"
_LAST = r"([\w:.,/@%+~-]{1,999}?)\.?(?:$|(?=[^\w:.,/@%+~-]))"
"""A name with nothing after it to say where it ends."""


class Wording(Struct, frozen=True):
    code: Code
    find: written.Finder
    pattern: re.Pattern[str]
    """Matches a reason that has no white space. Its groups are the arguments of `find`."""


def _said(code: Code, find: written.Finder, *forms: str) -> list[Wording]:
    """In a form, `<>` stands for a name, and `<end>` for one that ends the message."""
    patterns = (compact(form).replace("<>", _NAME).replace("<end>", _LAST) for form in forms)
    return [Wording(code, find, re.compile(pattern)) for pattern in patterns]


WORDINGS = [
    *_said(codes.CYCLE, written.cycle, r"Circular Dependency Found: (\{.*)"),
    # Resources
    *_said(
        codes.TIMED_OUT, written.resource, r'Task \w+ from (?!Stack")\w+ "([^"]+)" [^()]{0,999}? [Tt]imed out'
    ),
    *_said(
        codes.UNKNOWN_RESOURCE, written.reference, r'The specified reference "?<>"? \(in <>\) is incorrect'
    ),
    *_said(
        codes.UNKNOWN_ATTRIBUTE,
        written.attribute,
        r"The Referenced Attribute \(<>\) is incorrect",
        r"(?:^|:) ([^:]{1,300}): Invalid attribute <end>",
    ),
    *_said(codes.UNKNOWN_ATTRIBUTE, written.member, "Member '<>' not found in group resource '<>'"),
    *_said(
        codes.MISSING_KEY,
        written.resource,
        'Resource ([^:]{1,300}?) is missing "[Tt]ype"',
        'Resource "<>" (?:has no type|type is not a string)',
        'Non-empty resource type is required for resource "<>"',
    ),
    *_said(
        codes.BAD_DEFINITION,
        written.resource_key,
        "Resource ([^:]{1,300}?) (?:type must be|must be a list of strings)",
    ),
    *_said(
        codes.UNKNOWN_KEY,
        written.keyword,
        '"([^"]+)" is not a valid keyword inside an? (resource|output|parameter) definition',
        r"Invalid keyword\(s\) inside a resource definition: (.+)",
    ),
    *_said(
        codes.BAD_DEFINITION,
        written.resource_with("deletion_policy"),
        'Invalid deletion policy "<>"',
        "Invalid DeletionPolicy <end>",
        '"([^"]+)" deletion policy not supported',
    ),
    *_said(
        codes.UNKNOWN_OBJECT,
        written.resource_with("external_id"),
        r"Invalid external resource: Resource <> (?:\(|not found in)",
        "Invalid dependency with external .{1,300}? resource: <end>",
    ),
    *_said(codes.NAME_TAKEN, written.first_resource, "Duplicate names (.+)"),
    *_said(
        codes.RESOURCE_FAILED,
        written.resource,
        r"The Resource \(<>\) (?:is not available|could not be found in Stack)",
        "The [Rr]esource <> (?:requires replacement|is already being updated|could not perform scaling)",
        r"The physical resource for \(<>\) exists",
        "Can not (?:suspend|resume|check|update) <>, (?:stack|resource) not created",
        "Resource ([^:]{1,300}?) (?:not created yet|update requires replacement|(?:create|delete) failed:"
        "|is not able to receive a signal|does not implement metadata update)",
    ),
    # Properties
    *_said(codes.IMMUTABLE, written.properties_of, r"Update to propert(?:y|ies) <> of ([^(]{1,300}) \("),
    *_said(codes.UNKNOWN_PROPERTY, written.any_property, "Unknown Property <end>"),
    *_said(codes.UNSUPPORTED_FEATURE, written.any_property, "Property ([^:]{1,300}?) not implemented yet"),
    *_said(codes.CONSTRAINT, written.property_path, r"Property error :+ ([^:]{1,300}?)\.Properties([^:]*):"),
    *_said(codes.CONSTRAINT, written.property_in_words, "Property error : ([^:]{1,300}): (.+)"),
    *_said(
        codes.CONSTRAINT,
        written.own_property,
        "Cannot define the following properties at the same time: <end>",
        r"(?:^|:) (\w{1,300}?) (?:cannot be specified without|property should only be specified for)",
    ),
    # Parameters
    *_said(
        codes.MISSING_PARAMETER,
        written.missing_parameter,
        r"The Parameter \(<>\) was not provided",
        "Missing parameter (?!type) <end>",
    ),
    *_said(
        codes.UNKNOWN_PARAMETER,
        written.setting("parameters"),
        r"The Parameter \(<>\) was not defined in template",
    ),
    *_said(codes.CONSTRAINT, written.refused_parameter, "Parameter '<>' is invalid"),
    *_said(
        codes.IMMUTABLE,
        written.parameter,
        "The following parameters are immutable and may not be updated: <end>",
    ),
    *_said(
        codes.BAD_DEFINITION,
        written.parameter,
        r"The Parameter \(<>\) has no attributes",
        "(?:Missing parameter type|Tags property should be a list) for parameter: <end>",
        "Invalid parameter constraints for parameter <>, expected a list",
        r"Invalid parameter \(<>\), expected a mapping",
    ),
    *_said(codes.UNKNOWN_KEY, written.parameter_key, r"Invalid key '<>' for parameter \(<>\)"),
    *_said(
        codes.BAD_DEFINITION, written.parameter_type, r"Invalid type \(<>\)", 'Invalid Parameter type "<>"'
    ),
    *_said(
        codes.BAD_DEFINITION,
        written.grouped_parameter,
        "The grouped parameter <> does not reference a valid parameter",
        "The ([^:]{1,300}?) parameter must be assigned to one [Pp]arameter [Gg]roup only",
    ),
    *_said(codes.CONSTRAINT, written.parameter, r"(?<![\w.])parameters\.([^:.]{1,300}):"),
    # Conditions and outputs
    *_said(
        codes.BAD_CONDITION,
        written.condition,
        'Circular definition for condition "<>"',
        'The definition of condition "<>" is invalid',
    ),
    *_said(codes.BAD_CONDITION, written.condition_use, 'Invalid condition "<>"'),
    *_said(codes.BAD_CONDITION, written.condition, r"(?<![\w.])conditions\.([^:.]{1,300})([^:]*):"),
    *_said(
        codes.MISSING_KEY,
        written.lacking_key,
        "Each ([Oo]utput|[Rr]esource) (?:definition)? must contain a <> key",
    ),
    *_said(codes.BAD_ARGUMENT, written.output, r"Outputs\.<>\.Value"),
    *_said(
        codes.UNAVAILABLE_FUNCTION,
        written.function,
        'The function "?<>"? is (?:invalid in this context|not supported in this version of HOT)',
    ),
    # Files and types
    *_said(
        codes.MISSING_FILE,
        written.file,
        "Could not fetch remote template [\"']<>[\"']",
        'No content found in the "files" section for get_file path: <end>',
        "(?:Could not fetch contents for|Failed to retrieve template from|Unknown error retrieving) <end>",
    ),
    *_said(codes.SYNTAX, written.file, r"Error parsing template <> (?:while|mapping values|found|expected)"),
    *_said(
        codes.UNKNOWN_TYPE,
        written.resource_type,
        r"The Resource Type \(<>\) could not be found",
        "Unknown resource Type : <end>",
        "error loading the definition of the global resource type <end>",
    ),
    *_said(
        codes.UNSUPPORTED_TYPE,
        written.resource_type,
        "is not available for resource type <>, reason",
        "does not have required endpoint in service catalog for the resource type <end>",
    ),
    *_said(
        codes.FACADE_MISMATCH,
        written.facade,
        "for facade <> missing in provider",
        r"type mismatch between facade <> \(",
        "unknown in facade <end>",
    ),
    # Sections and environments
    *_said(
        codes.BAD_VERSION,
        written.version,
        r'(?:version is invalid: "|Unknown version \()(?:heat_template_version:)? <>[")]',
    ),
    *_said(
        codes.UNKNOWN_KEY,
        written.section,
        "The template section is invalid: <end>",
        '"([^"]+)" is not a valid template section',
    ),
    *_said(
        codes.BAD_DEFINITION,
        written.section,
        '"([^"]+)" must contain a map of',
        "Parameter Groups error :+ (parameter_groups)",
    ),
    *_said(codes.UNKNOWN_KEY, written.environment_section, 'environment has (?:wrong|empty) section "<>"'),
    *_said(
        codes.BAD_DEFINITION,
        written.merge_strategy,
        "Conflicting merge strategy '[^']*' for parameter '<>' in file '<>'",
        "Invalid merge strategy .{1,99}? for parameter '?<end>",
    ),
    *_said(
        codes.BAD_DEFINITION,
        written.registry_rule,
        'Invalid (?:hook|restricted_action) type "<>" for resource',
    ),
]
"""The first that fits both a reason and the files is taken."""
