"""What must hold for any input. The examples are the same on every run."""

import json
from contextlib import suppress
from copy import deepcopy

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.validate import validate
from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError, errors_in
from orchweb.hot.values import BROKEN, Secret, Unknown, is_known, opened, reveal, settled
from orchweb.hot.versions import VERSIONS, WALLABY
from tests.hot.functions.support import evaluate
from tests.system.differential.expressions import Writer, versions_with

SECRET = "X-xyzzy,plugh"
PARAMETERS = {
    "text": "a,X b",
    "number": 1,
    "flag": True,
    "texts": ["a", " b", "X"],
    "map": {"a": ["x", {"b": None}], "b": "Y"},
    "secret": Secret(SECRET),
}
FILES = yaml.safe_load("""
main.yaml:
  heat_template_version: wallaby
  description: Every kind of entry, once.
  parameter_groups: [{label: all, parameters: [text]}]
  parameters:
    text: {type: string, default: a, tags: [t], constraints: [{length: {min: 1}}, {allowed_pattern: a+}]}
    number: {type: number, constraints: [{range: {max: 2}}, {modulo: {step: 2, offset: 0}}]}
    texts: {type: comma_delimited_list, default: [a], constraints: [{allowed_values: [a], description: d}]}
    map: {type: json, default: {a: 1}, immutable: true}
    secret: {type: string, hidden: true, constraints: [{custom_constraint: json_string}]}
  conditions: {"on": {equals: [{get_param: text}, a]}}
  resources:
    held: {type: OS::Heat::Value, condition: "on", properties: {value: {get_param: map}, type: json}}
    child: {type: My::Child, depends_on: [held], metadata: {a: 1}, properties: {input: [a]}}
    outside: {type: OS::Heat::None, external_id: a, deletion_policy: retain}
    group:
      type: OS::Heat::ResourceGroup
      update_policy: {batch_create: {max_batch_size: 1}}
      properties: {count: 2, resource_def: {type: child.yaml, properties: {input: "%index%"}}}
  outputs:
    out: {description: d, condition: "on", value: {get_attr: [group, out, 0]}}
child.yaml:
  heat_template_version: "2015-10-15"
  parameters: {input: {type: comma_delimited_list}}
  outputs: {out: {value: {get_param: input}}}
env.yaml:
  parameters: {number: 2, secret: '"hidden text"', map: {b: [1]}}
  parameter_defaults: {input: b}
  parameter_merge_strategies: {default: overwrite, map: deep_merge}
  encrypted_param_names: [secret]
  resource_registry:
    My::Child: child.yaml
    Our::*: OS::Heat::*
    resources: {child: {hooks: [pre-create], restricted_actions: replace, My::Other: OS::Heat::None}}
""")


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def paths(data):
    yield ()
    if isinstance(data, list | dict):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from ((key, *path) for path in paths(item))


WORDS = sorted({step for path in paths(FILES) for step in path if isinstance(step, str)} | set(FUNCTIONS))
WORDS += [
    "template",
    "params",
    "for_each",
    "expression",
    "data",
    "keys",
    "values",
    "port",
    "query",
    "base_url",
]
texts = st.sampled_from(WORDS) | st.text(max_size=5)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
data = st.recursive(
    scalars | st.sampled_from([{"get_param": name} for name in PARAMETERS]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=6,
)
YAML_PIECES = [
    *"\n\n\t\r\0\ufeff\ud800'\"[]{},#?|>",
    "  ",
    "- ",
    ": ",
    "&a ",
    "*a",
    "<<",
    "---\n",
    "%YAML 1.1\n",
]
YAML_PIECES += ["!!int ", "!!float ", "!!bool ", "!!set ", "!x ", ".inf", "0x", "0b_", "1:1", "\\U", "a", "="]
yaml_like = st.text() | st.lists(st.sampled_from(YAML_PIECES), max_size=12).map("".join)


def graft(draw, whole, least_depth, scion=data):
    """A copy of `whole` with other data in one position."""
    holder = [deepcopy(whole)]
    *steps, last = 0, *draw(st.sampled_from([path for path in paths(whole) if len(path) >= least_depth]))
    parent = holder
    for step in steps:
        parent = parent[step]
    parent[last] = draw(scion)
    return holder[0]


@st.composite
def damaged_files(draw):
    files = graft(draw, graft(draw, FILES, 1) if draw(st.booleans()) else FILES, 1)
    dump = draw(st.sampled_from([json.dumps, lambda content: yaml.dump(content, Dumper=yaml.CSafeDumper)]))
    return {name: dump(content) for name, content in files.items()}


@st.composite
def expressions(draw):
    """Arguments for `evaluate`: a call that is mostly well formed, and the conditions that it names."""
    name = draw(st.sampled_from(sorted(FUNCTIONS.keys() - {"Fn::GetAZs"})))
    writer = Writer(draw(st.randoms(use_true_random=True)), draw(st.sampled_from(versions_with(name))), "own")
    output = writer.output(name)
    source = [{"if": [output["condition"], 1, 2]} if "condition" in output else output["value"]]
    return {"source": source, "version": writer.version, "conditions": writer.sections.get("conditions")}


def check(files):
    """Validate, and return the report, which must be fit to send."""
    blueprint = Blueprint(files, "main.yaml", ["env.yaml", "env.yaml"])
    diagnostics = [
        diagnostic.to_json() for diagnostic in validate(blueprint, Limits(resources=20)).diagnostics
    ]
    json.dumps(diagnostics, ensure_ascii=False, allow_nan=False).encode()
    return diagnostics


def test_the_files_are_sound_until_they_are_damaged():
    assert check({name: json.dumps(content) for name, content in FILES.items()}) == []


@pytest.mark.slow
@examples(200)
@given(yaml_like)
def test_any_text_loads_as_json_data_or_is_refused(text):
    with suppress(ProblemError):
        loaded = load("main.yaml", text, Limits())[0].data
        assert json.loads(json.dumps(loaded, ensure_ascii=False, allow_nan=False).encode()) == loaded


@examples(60)
@given(
    st.sampled_from(list(FILES)),
    st.sampled_from(["", f"heat_template_version: {WALLABY}\noutputs: "]),
    yaml_like,
)
def test_any_text_is_validated_into_located_diagnostics(name, start, text):
    files = {name: json.dumps(content) for name, content in FILES.items()} | {name: start + text}
    assert all(diagnostic["file"] in files and diagnostic["line"] for diagnostic in check(files))


@pytest.mark.slow
@examples(150)
@given(damaged_files())
def test_any_data_in_any_position_is_validated_into_located_diagnostics(files):
    assert all(diagnostic["file"] in files and diagnostic["line"] for diagnostic in check(files))


@pytest.mark.slow
@pytest.mark.parametrize("name", FUNCTIONS)
def test_any_kind_of_argument_is_validated_into_located_diagnostics(name):
    kinds = [None, True, 1, 1.5, "held", [], {}]
    found = []
    for argument in (
        shaped for value in kinds for shaped in (value, [value], [value, value], ["held", value])
    ):
        holder = {"type": "OS::Heat::Value", "properties": {"value": {name: argument}}}
        main = {
            "heat_template_version": versions_with(name)[0],
            "resources": {"held": {"type": "OS::Heat::None"}, "holder": holder},
            "outputs": {"out": {"value": {name: argument}}},
        }
        for template in (main, main | {"conditions": {"own": {name: argument}}}):
            found += check({"main.yaml": json.dumps(template), "env.yaml": "{}"})
    assert found
    assert all(diagnostic["file"] == "main.yaml" and diagnostic["line"] for diagnostic in found)


@examples(250)
@given(expressions(), st.sampled_from([None, *VERSIONS]), st.data())
def test_any_expression_gives_json_or_a_problem(expression, version, more):
    source = [graft(more.draw, expression["source"], 1)]
    outcome = evaluate(
        source, version or expression["version"], parameters=PARAMETERS, conditions=expression["conditions"]
    )
    assert all(problem.message and problem.source for problem in outcome.problems)
    assert json.dumps(settled(reveal(outcome.value)), allow_nan=False)
    assert outcome.value != BROKEN or outcome.problems


def agrees(early, final):
    early, final = opened(early), opened(final)
    if isinstance(early, Unknown):
        return True
    if isinstance(early, dict) and isinstance(final, dict):
        return early.keys() == final.keys() and all(agrees(early[key], final[key]) for key in early)
    if isinstance(early, list) and isinstance(final, list):
        return len(early) == len(final) and all(map(agrees, early, final))
    return repr(reveal(early)) == repr(reveal(final))


@examples(300)
@given(expressions(), st.booleans(), st.sets(st.sampled_from(list(PARAMETERS)), min_size=1))
def test_what_is_computed_with_unknowns_still_holds_once_they_are_known(expression, flag, unknown):
    parameters = PARAMETERS | {"flag": flag}
    early = evaluate(**expression, parameters=parameters | dict.fromkeys(unknown, Unknown("later")))
    final = evaluate(**expression, parameters=parameters)
    if not errors_in(final.problems):
        assert errors_in(early.problems) == []
        assert is_known(final.value)
        assert agrees(early.value, final.value)


@examples(250)
@given(expressions(), st.data())
def test_a_secret_never_shows_in_a_problem_or_in_an_unmarked_value(expression, more):
    secrets = {"text": SECRET, "texts": [SECRET, 1], "map": {SECRET: SECRET, "a": [SECRET]}, "secret": SECRET}
    parameters = PARAMETERS | {name: Secret(value) for name, value in secrets.items()}
    use = st.sampled_from([{"get_param": name} for name in secrets])
    source = graft(more.draw, expression["source"], 2, use)
    outcome = evaluate(**expression | {"source": source}, parameters=parameters)
    shown = [
        outcome.value,
        *(
            (problem.message, problem.hint, problem.source.path, problem.arguments)
            for problem in outcome.problems
        ),
    ]
    assert "xyzzy" not in repr(shown).lower()
