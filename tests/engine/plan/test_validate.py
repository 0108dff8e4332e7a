"""One run reports every independent mistake, and nothing that only follows from one."""

import pytest

from tests.hot.support import check, codes, found, group, holding, output


def test_broken_declarations_do_not_spread_to_what_uses_them():
    main = """
        parameters:
          a: {type: strng}
          b: {typ: string}
          c: {type: number, default: abc}
          d: {type: string, defualt: x}
        conditions:
          big: {equals: [{get_param: a}, 1]}
        resources:
          r: {type: OS::Heat::RandomString, condition: big, properties: {length: {get_param: c}}}
          s: {type: No::Such}
          t: {typ: OS::Heat::Value}
          u: {type: OS::Heat::Value, value: 1}
          v: {type: OS::Heat::Value, properties: {value: [{get_attr: [s, x]}, {get_attr: [t, x]}]}}
    """
    assert [one.line for one in check(main, deploying=True)] == [2, 3, 4, 5, 10, 11, 12]


def test_a_broken_condition_does_not_hide_its_resource_s_mistakes():
    main = "resources: {a: {type: OS::Heat::Value, condition: big, properties: {valeu: 1}}}"
    assert [(one.severity, one.code) for one in check(main)] == [
        ("error", "bad-condition"),
        ("error", "unknown-property"),
    ]


def test_names_in_a_misspelt_or_misshapen_section_are_not_missed():
    main = "paramters: {a: {type: string}}\nresources: [b]\n" + output("[{get_param: a}, {get_attr: [b, c]}]")
    assert codes(main) == ["unknown-key", "bad-definition"]


def test_each_broken_child_is_reported_once():
    files = {
        "a.yaml": "x: y: z",
        "b.yaml": "parameters: {x: {type: number}}\n" + output("{get_param: y}"),
        "c.yaml": "parameter: {x: {type: number}}\noutput: {o: {value: 1}}",
        "d.yaml": "heat_template_version: 2018-08-30\nparameters: {x: {type: nmber}}\n" + output(1),
    }
    main = "resources:\n" + "".join(
        f"  {name}{n}: {{type: {name}.yaml, properties: {{x: 1}}}}\n"
        f"  reads_{name}{n}: {holding(f'{{get_attr: [{name}{n}, o]}}')}\n"
        for name in "abcd"
        for n in (1, 2)
    )
    assert sorted(one[1:] for one in found(main, files=files)) == [
        ("bad-definition", "d.yaml", 2),
        ("bad-version", "d.yaml", 1),
        ("syntax", "a.yaml", 1),
        ("unknown-key", "c.yaml", 1),
        ("unknown-key", "c.yaml", 2),
        ("unknown-parameter", "b.yaml", 4),
    ]


@pytest.mark.parametrize(
    "environment", ["parameters: [", "paramters: {p: a}", "[a]", "heat_template_version: rocky"]
)
def test_a_broken_environment_hides_only_what_it_might_have_given(environment):
    main = """
        parameters: {p: {type: string}}
        resources:
          a: {type: My::Type}
          b: {type: child.yaml}
          c: {type: OS::Heat::Valeu}
    """
    first, second = found(
        main, environment, files={"child.yaml": "parameters: {q: {type: string}}"}, deploying=True
    )
    assert (first[2], second) == ("env.yaml", ("error", "unknown-type", "main.yaml", 5))


def test_a_broken_template_and_a_broken_environment_are_both_reported():
    assert [one.file for one in check("a: b: c", "a: b: c")] == ["main.yaml", "env.yaml"]


def test_a_mistake_in_every_member_is_one_diagnostic_with_a_count():
    main = "resources:\n  g: " + group("{type: child.yaml, properties: {n: '%index%'}}", 300)
    child = (
        "parameters: {n: {type: number, constraints: [range: {max: 9}]}}\nresources: {a: {type: No::Such}}"
    )
    assert sorted((one.code, one.count) for one in check(main, files={"child.yaml": child})) == [
        ("constraint", 290),
        ("unknown-type", 300),
    ]


@pytest.mark.parametrize(
    "definition",
    [
        group("{type: child.yaml}", 0),
        group("{type: child.yaml}", "{get_param: n}"),
        "{type: child.yaml, condition: {equals: [{get_param: n}, 1]}}",
    ],
)
def test_a_mistake_that_may_never_be_reached_is_a_warning(definition):
    main = f"parameters: {{n: {{type: number}}}}\nresources: {{a: {definition}}}"
    files = {"child.yaml": "resources: {a: {type: No::Such}}"}
    assert found(main, files=files) == [("warning", "unknown-type", "child.yaml", 1)]


def test_a_template_may_hold_itself_under_a_count():
    assert check(f"resources: {{g: {group('{type: main.yaml}', 0)}}}") == []


@pytest.mark.parametrize(
    ("main", "severity"),
    [
        ("conditions: {unused: {not: undefined}}", "warning"),
        ("conditions: {unused: {equals: [1]}}", "error"),
        (output("{get_param: undefined}"), "warning"),
        (output("{if: [{equals: [{get_param: undefined}, 1]}, 1, 2]}"), "error"),
        (output("{get_attr: [undefined, a]}"), "error"),
        ("resources: {a: {type: OS::Heat::None, external_id: ''}}", "error"),
        (
            "resources: {a: {type: OS::Heat::None, external_id: x, depends_on: b}, "
            "b: {type: OS::Heat::None}}",
            "error",
        ),
        ("resources: {a: {type: OS::Heat::RandomString, deletion_policy: Snapshot}}", "error"),
        ("resources: {a: {type: OS::Heat::RandomString, deletion_policy: Keep}}", "error"),
        ("resources: {a: {type: OS::Heat::RandomString, update_policy: {batch: 1}}}", "error"),
        ("parameter_groups: [{parameters: [undefined]}]", "error"),
        ("parameters: {a: {type: string}}\nparameter_groups: [{parameters: [a, a]}]", "error"),
    ],
)
def test_what_heat_refuses_is_an_error_and_what_it_deploys_a_warning(main, severity):
    assert [one.severity for one in check(main)] == [severity]


@pytest.mark.parametrize(
    "main",
    [
        "resources: {a: {type: No::Such, condition: false, depends_on: undefined}}",
        "resources: {a: {type: OS::Heat::RandomString, deletion_policy: retain}}",
        "resources: {a: {type: OS::Heat::Value, external_id: x, properties: {b: {get_resource: b}}}, "
        "b: {type: OS::Heat::None}}",
        "parameter_groups: [{parameters: ['OS::stack_id']}]",
    ],
)
def test_oddities_that_heat_deploys_draw_nothing(main):
    assert check(main) == []


@pytest.mark.parametrize("count", [0, "{get_param: n}"])
@pytest.mark.parametrize("path", ["%s", "attributes, %s"])
def test_a_group_without_members_has_its_attributes_checked_against_their_definition(count, path):
    def read(name):
        reader = holding(f"{{get_attr: [g, {path % name}]}}")
        resources = f"resources:\n  g: {group('{type: c.yaml}', count)}\n  v: {reader}"
        return check("parameters: {n: {type: number}}\n" + resources, files={"c.yaml": output(1)})

    assert read("o") == []
    assert [(one.severity, one.code, one.line) for one in read("x")] == [("warning", "unknown-output", 4)]


def test_any_member_of_a_group_of_unknown_size_may_exist():
    main = "parameters: {n: {type: number}}\nresources:\n  g: " + group(holding(1), "{get_param: n}") + "\n"
    assert check(main + output("{get_attr: [g, resource.7.value]}")) == []
    [warning] = check(main + output("{get_attr: [g, resource.7.valeu]}"))
    assert (warning.severity, warning.hint) == ("warning", "Did you mean value?")


def test_a_broken_condition_is_an_error_even_in_an_output():
    assert found(output("{if: [{contains: [a, null]}, 1, 2]}")) == [("error", "bad-argument", "main.yaml", 3)]


@pytest.mark.parametrize("condition", ["{not: nowhere}", "{get_param: p}"])
def test_a_broken_condition_is_a_warning_while_nothing_uses_it(condition):
    main = f"parameters: {{p: {{type: string, default: a}}}}\nconditions: {{c: {condition}}}"
    assert found(main) == [("warning", "bad-condition", "main.yaml", 2)]


@pytest.mark.parametrize("condition", ["{not: nowhere}", "{get_param: nothing}", "{equals: [1]}"])
def test_a_mistake_in_a_condition_is_reported_once_however_often_it_is_used(condition):
    main = f"""
        conditions:
          c: {condition}
          d: {{and: [c, c]}}
        resources:
          a: {{type: OS::Heat::None, condition: c}}
          b: {{type: OS::Heat::None, condition: d}}
          v: {holding("{if: [c, 1, 2]}")}
        outputs:
          o: {{value: 1, condition: c}}
    """
    assert [(one.severity, one.line, one.count) for one in check(main)] == [("error", 2, 1)]


@pytest.mark.parametrize("name", ["null", "true", "5"])
def test_a_ref_to_what_is_not_text_names_nothing(name):
    main = f"heat_template_version: 2013-05-23\nresources: {{a: {holding(f'{{Ref: {name}}}')}}}"
    assert [(one.line, one.message) for one in check(main)] == [
        (2, f"There is no resource or parameter {name}.")
    ]
