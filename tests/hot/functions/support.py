"""Evaluates one expression in a small stack, with no engine."""

from dataclasses import dataclass

import yaml

from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.source import Document, SourceMap
from orchweb.hot.evaluation.evaluator import Evaluation, Scope
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.template.expression_parser import parse
from orchweb.hot.values import NOT_YET, Secret, Unknown, Value
from orchweb.hot.versions import WALLABY

PASSWORD = "hunter2-hunter2"
PARAMETERS = {
    "name": "web",
    "ports": ["80", "443"],
    "config": {"disks": [{"size": 10}], "empty": None},
    "flag": True,
    "password": Secret(PASSWORD),
    "later": Unknown("the parameter later"),
}
CONDITIONS = {"always": True, "never": False, "maybe": {"get_param": "later"}}
TOP = Document("main.yaml", None, lambda: SourceMap("")).top


class Resources:
    """`server` has been created, and `pending` has not."""

    ATTRIBUTES = {"name": "web-1", "networks": {"private": ["10.0.0.5"]}}

    def reference(self, resource):
        return "server-id" if self._created(resource) else NOT_YET

    def attribute(self, resource, name, selector):
        if name not in self.ATTRIBUTES:
            raise ProblemError(codes.UNKNOWN_ATTRIBUTE("No such attribute."))
        return selector.select(self.ATTRIBUTES[name]) if self._created(resource) else NOT_YET

    def attributes(self, resource):
        return self.ATTRIBUTES if self._created(resource) else NOT_YET

    def _created(self, resource):
        if resource not in ("server", "pending"):
            raise ProblemError(codes.UNKNOWN_RESOURCE("No such resource."))
        return resource == "server"


@dataclass
class Outcome:
    value: Value
    problems: list[Problem]

    @property
    def codes(self):
        return [problem.code.name for problem in self.problems]


def make_scope(version=WALLABY, *, parameters=None, conditions=None, facade=None, **limits):
    parsed = {
        name: (parse(data, TOP / name, version, condition=True), TOP / name)
        for name, data in (CONDITIONS | (conditions or {})).items()
    }
    files = Bundle({"setup.sh": "echo hello\n"}, Limits(**limits))
    return Scope(version, PARAMETERS | (parameters or {}), parsed, Resources(), files, facade)


def evaluate(source, version=WALLABY, *, condition=False, **settings):
    """`source` is data, or text to read as YAML."""
    data = yaml.safe_load(source) if isinstance(source, str) else source
    evaluation = Evaluation(make_scope(version, **settings))
    value = evaluation.value(parse(data, TOP, version, condition=condition), TOP)
    return Outcome(value, evaluation.problems)


def value_of(source, version=WALLABY, **settings):
    outcome = evaluate(source, version, **settings)
    assert [problem.message for problem in outcome.problems] == []
    return outcome.value


def problem_of(source, version=WALLABY, **settings):
    """The one problem of an expression, as `code: message hint`."""
    [problem] = evaluate(source, version, **settings).problems
    return f"{problem.code.name}: {problem.message} {problem.hint or ''}".rstrip()
