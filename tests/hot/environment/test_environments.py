"""Environments and the registry. The expected values are Heat's."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import users_files, with_operator_environments
from orchweb.engine.plan.validate import validate
from orchweb.hot.limits import Limits
from tests.hot.support import check, codes, found, output, outputs, template

ASK = "resources: {a: {type: '%s', properties: {value: 1}}}\n" + output("{get_attr: [a, value]}")
CHILD = {"c.yaml": "parameters: {value: {type: number}}\noutputs: {value: {value: child}}"}


def echo(kind="string"):
    return f"parameters: {{p: {{type: {kind}}}}}\n" + output("{get_param: p}")


@pytest.mark.parametrize(
    ("kind", "strategy", "first", "second", "merged"),
    [
        ("string", "overwrite", "a", "b", "b"),
        ("string", "overwrite", "a", "null", "a"),
        ("string", "merge", "a", "b", "ab"),
        ("number", "merge", "'1'", "'2'", 12),
        ("comma_delimited_list", "merge", "'a,b'", "c", ["a", "b", "c"]),
        ("json", "merge", "{a: {x: 1}, n: 1}", "{a: {y: 1}, n: null}", {"a": {"y": 1}, "n": 1}),
        ("json", "deep_merge", "{a: {x: 1}, s: a}", "{a: {y: 1}, s: b}", {"a": {"x": 1, "y": 1}, "s": "ab"}),
    ],
)
def test_the_first_file_s_strategy_merges_later_values(kind, strategy, first, second, merged):
    earlier = f"parameter_defaults: {{p: {first}}}\nparameter_merge_strategies: {{p: {strategy}}}"
    assert outputs(echo(kind), earlier, f"parameter_defaults: {{p: {second}}}") == {"o": merged}


def test_two_strategies_for_one_parameter_are_refused():
    later = "parameters: {p: b}\nparameter_merge_strategies: {p: merge}"
    assert found(echo(), "parameters: {p: a}", later) == [("error", "bad-definition", "env1.yaml", 1)]


@pytest.mark.parametrize(
    "text", ["", "# Nothing yet\n", "parameters: []", "event_sinks: {}", "event_sinks: []", "{}"]
)
def test_an_empty_environment_changes_nothing(text):
    assert check(echo(), text) == []


def test_event_sinks_draw_a_warning_on_their_line_in_each_file():
    sinks = "event_sinks: [{type: zaqar-queue, target: events}]"
    assert found(echo(), f"parameters: {{}}\n{sinks}", sinks) == [
        ("warning", "ignored-sinks", "env.yaml", 2),
        ("warning", "ignored-sinks", "env1.yaml", 1),
    ]


@pytest.mark.parametrize(
    ("environments", "severity"),
    [
        (["parameters: {q: a}"], "error"),
        (["parameters: {q: null}"], "error"),
        (["parameters: {p: a}", "parameters: {value: 1}"], "error"),
        (["parameters: {p: a}", "parameters: {q: a}"], "warning"),
    ],
)
def test_an_unknown_parameter_is_refused_unless_heat_s_merge_drops_it(environments, severity):
    [diagnostic] = check(echo(), *environments, files=CHILD)
    assert (diagnostic.severity, diagnostic.code) == (severity, "unknown-parameter")


@pytest.mark.parametrize(
    ("fields", "value", "expected"),
    [
        ({"environment": {"parameters": {"p": "file"}}}, "request", []),
        ({"environment_files": ["e"], "template_name": "main.yaml"}, "request", []),
        ({"environment_files": ["e"]}, "file", ["overridden-parameter"]),
        ({"environment_files": ["merging"]}, "requestfile", ["overridden-parameter"]),
    ],
)
def test_a_request_s_value_wins_except_over_the_files_of_heat_s_clients(fields, value, expected):
    files = {"e": "parameters: {p: file}"}
    files["merging"] = files["e"] + "\nparameter_merge_strategies: {p: merge}"
    result = validate(
        Blueprint.of_request(template(echo()), files=files, parameters={"p": "request"}, **fields)
    )
    assert result.root.outputs["o"].value == value
    assert [diagnostic.code for diagnostic in result.diagnostics] == expected


@pytest.mark.parametrize(
    ("kind", "registry", "value"),
    [
        ("A::B", "{A::B: A::C, A::C: c.yaml}", "child"),
        ("A::Value", "{'A::*': 'OS::Heat::*'}", 1),
        ("A::B", "{'A::*': 'OS::Heat::*', A::B: c.yaml}", "child"),
        ("OS::Heat::Value", "{'OS::*': OS::Heat::None}", None),
        ("c.yaml", "{'*': OS::Heat::None}", None),
        ("c.yaml", "{c.yaml: OS::Heat::None}", "child"),
        ("A::B", "{A::B: OS::Heat::None, resources: {a: {A::B: OS::Heat::Value}}}", 1),
        ("A::B", "{A::B: OS::Heat::None, resources: {'a*': {A::B: OS::Heat::Value}}}", None),
    ],
)
def test_the_registry_chooses_as_heat_does(kind, registry, value):
    assert outputs(ASK % kind, f"resource_registry: {registry}", files=CHILD) == {"o": value}


@pytest.mark.parametrize(("section", "value"), [("{'*': {a: %s}}", 1), ("{a: %s}", None)])
def test_the_resources_section_steps_down_a_level_for_each_child(section, value):
    main = "resources: {n: {type: n.yaml}}\n" + output("{get_attr: [n, o]}")
    registry = (
        f"resource_registry: {{A::B: OS::Heat::None, resources: {section % '{A::B: OS::Heat::Value}'}}}"
    )
    assert outputs(main, registry, files={"n.yaml": ASK % "A::B"}) == {"o": value}


@pytest.mark.parametrize(
    ("registry", "code"),
    [
        ("{A::B: A::C, A::C: A::B}", "cycle"),
        ("{'A::*': c.yaml}", "unknown-type"),
        ("{A::B: c.yml}", "unknown-type"),
    ],
)
def test_an_entry_that_leads_nowhere_is_one_error(registry, code):
    assert codes(ASK % "A::B", f"resource_registry: {registry}", files=CHILD) == [code]


def test_a_facade_s_missing_output_is_reported_once():
    files = {"c.yaml": "parameters: {value: {type: number}}"}
    registry = "resource_registry: {OS::Heat::Value: c.yaml}"
    assert codes(ASK % "OS::Heat::Value", registry, files=files) == ["facade-mismatch"]


def test_all_the_outputs_that_a_facade_lacks_are_one_error():
    main = "resources: {a: {type: OS::Heat::SoftwareDeployment}}\n" + output("{get_attr: [a, deploy_stderr]}")
    files = {"c.yaml": "parameters: {server: {type: string, default: s}}"}
    [error] = check(main, "resource_registry: {OS::Heat::SoftwareDeployment: c.yaml}", files=files)
    assert error.message.endswith("attributes: deploy_stdout, deploy_stderr, deploy_status_code.")


@pytest.mark.parametrize(("own", "value"), [("", "child"), ("resource_registry: {A::B: OS::Heat::Value}", 1)])
def test_the_operator_s_environments_lie_under_the_user_s(tmp_path, own, value):
    (folder := tmp_path / "environment.d").mkdir()
    (tmp_path / "c.yaml").write_text(template(CHILD["c.yaml"]))
    (folder / "10-first.yaml").write_text("resource_registry: {A::B: OS::Heat::None, A::B: OS::Heat::None}")
    (folder / "20-last.yaml").write_text("resource_registry: {A::B: ../c.yaml}")
    plan = Blueprint({"main.yaml": template(ASK % "A::B"), "env.yaml": own}, "main.yaml", ["env.yaml"])
    result = validate(with_operator_environments(plan, folder, Limits()))
    assert (result.root.outputs["o"].value, result.diagnostics) == (value, [])


@pytest.mark.parametrize("spell", [str, Path.as_uri])
def test_the_operator_may_name_a_template_absolutely_and_no_other_file_is_read(tmp_path, spell):
    (folder := tmp_path / "etc/environment.d").mkdir(parents=True)
    (library := tmp_path / "my templates").mkdir()
    (private := tmp_path / "clouds.yaml").write_text("password: walrus")
    (library / "users.yaml").write_text("password: walrus")
    (library / "c.yaml").write_text(template(CHILD["c.yaml"]))
    (library / "outer.yaml").write_text(template(ASK % "c.yaml" + f"\ndescription: {{type: {private}}}"))
    (folder / "site.yaml").write_text(f"resource_registry: {{A::B: '{spell(library / 'outer.yaml')}'}}")
    own = f"resource_registry: {{C::D: '{spell(library / 'users.yaml')}'}}"
    plan = Blueprint({"main.yaml": template("resources: {a: {type: A::B}}"), "env.yaml": own}, "main.yaml")
    whole = with_operator_environments(replace(plan, environments=["env.yaml"]), folder, Limits())
    assert validate(whole).root.members["a"].nested.outputs["o"].value == "child"
    assert "walrus" not in str(whole.files)
    assert users_files(whole) == plan.files
