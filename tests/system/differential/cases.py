"""A case, and the answers that an engine can give to it."""

import json
from dataclasses import dataclass, field

REFUSED = "refused"
"""The template is not accepted, or its stack fails."""
BROKEN = "output error"
UNKNOWN = "unknown"
CRASHED = "crashed"
"""Heat answered with an internal error."""


def value(data):
    """Answers compare as JSON, in which 1, 1.0 and true all differ."""
    return "value " + json.dumps(data, sort_keys=True)


@dataclass
class Case:
    """One output, and what else its template needs. A name is its own, or means the same in all cases."""

    group: str
    version: str
    name: str
    output: dict
    sections: dict = field(default_factory=dict)
    given: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)


@dataclass
class Request:
    template: dict
    given: dict
    files: dict

    @classmethod
    def of(cls, cases):
        """One stack for cases of one version."""
        request = cls({"heat_template_version": cases[0].version, "outputs": {}}, {}, {})
        for case in cases:
            request.template["outputs"][case.name] = case.output
            for section, entries in case.sections.items():
                request.template.setdefault(section, {}).update(entries)
            request.given |= case.given
            request.files |= case.files
        return request
