"""From the line that a script's error names to the line that its author wrote."""

import subprocess
from textwrap import dedent, indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.apply.support import InMemory

HOOK = "/var/lib/heat-config/heat-config-script/92aa6acd-6f45-4faf-96ac-893069f0f79e"
MAIN = """\
heat_template_version: 2021-04-16
parameters:
  word: {type: string, default: tea}
  token: {type: string, default: plover-anvil, hidden: true}
resources:
  job:
    type: OS::Heat::SoftwareDeployment
    properties: {server: elsewhere, config: {get_resource: script}}
  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config:"""
FIRST = MAIN.count("\n") + 1
"""The line of `config`."""


def template(config):
    return f"{MAIN} {indent(dedent(config), ' ' * 8).lstrip(' ')}\n"


def failure(stack, stderr, address="job"):
    stack.signal(address, {"deploy_status_code": 1, "deploy_stderr": stderr})
    [cause] = [cause for cause in stack.store.causes[len(stack.store.operations)] if cause.is_error]
    return cause


def places(stack, config, line, files=None, **options):
    stack.deploy(template(config), files, **options)
    return [(place.file, place.line) for place in failure(stack, f"{HOOK}: line {line}: no\n").related]


@pytest.mark.parametrize(
    ("stderr", "lines"),
    [
        (f"{HOOK}: line 4: brew: command not found\n", [4]),
        (f"{HOOK}: 4: brew: not found\n", [4]),
        (f"{HOOK}: 4: {HOOK}: brew: not found\n", [4]),
        (f"{HOOK}: 4: /usr/bin/brew: not found\n", [4]),
        ("/heat-config/script: line 2: a\n/heat-config/script: line 5: b\n", [5, 2]),
        (
            f'  File "{HOOK}", line 5, in <module>\n  File "{HOOK}", line 3, in f\n  File "/x.py", line 1',
            [3, 5],
        ),
        (f"{HOOK}: 1: eval: brew: not found\n", []),
        (f"{HOOK}: eval: line 4: syntax error\n", []),
        (f"{HOOK}: 2: /etc/sourced: brew: not found\n", []),
        ("/opt/other.sh: line 4: brew: command not found\n", []),
        ('  File "<stdin>", line 2, in <module>\n', []),
        (f"{HOOK}: line 7: syntax error: unexpected end of file\n", []),
        (f"{HOOK}: line 0: nothing\n", []),
    ],
)
def test_only_a_line_of_the_script_itself_is_pointed_at(stack, stderr, lines):
    stack.deploy(template("{get_file: run.sh}"), {"run.sh": "a\nb\nc\nd\ne\nf\n"})
    assert [(place.file, place.line) for place in failure(stack, stderr).related] == [
        ("run.sh", n) for n in lines
    ]


@pytest.mark.parametrize("shell", ["bash", "dash"])
@pytest.mark.parametrize(
    ("script", "line", "is_certain"),
    [
        ("true\nleaves=`brew`\n", 3, False),
        ("true\ntrap brew EXIT\n", 3, False),
        ('true\ntrue\ntrap "true\nbrew" EXIT\n', 5, False),
        ("leaves=$(\n  true\n  brew\n  true\n)\ntrue\ntrue\ntrue\n", 4, False),
        ("eval \"$(printf 'true\\\\ntrue\\\\nbr%s' ew)\"\ntrue\ntrue\n", 2, False),
        ("trap true EXIT\neval true\nnow=`date`\nbrew\n", 5, True),
        ("tool=brew\n$tool\n", 3, True),
    ],
)
def test_a_line_that_a_real_shell_miscounts_is_not_pointed_at(
    stack, tmp_path, shell, script, line, is_certain
):
    (path := tmp_path / "run.sh").write_text(script := f"#!/bin/{shell}\n{script}")
    stderr = subprocess.run([shell, path], capture_output=True, text=True, check=False).stderr
    assert "brew: " in stderr
    stack.deploy(template("{get_file: run.sh}"), {"run.sh": script})
    found = [place.line for place in failure(stack, stderr.replace(str(path), HOOK)).related]
    assert found == [line] or not (found or is_certain)


@pytest.mark.parametrize(
    ("config", "line", "expected"),
    [
        ("|\n#!/bin/sh\n\nsame\n  same\nlast", 4, FIRST + 4),
        ("|-  # a comment\n#!/bin/sh\nlast", 2, FIRST + 2),
        ('"#!/bin/sh\\nlast"', 2, FIRST),
        (">\n#!/bin/sh\n\nfolded\ntogether\n\nlast", 3, FIRST + 6),
        (">\n#!/bin/sh\n\nfolded\ntogether\n\nlast", 2, None),
        ('\nstr_replace:\n  template: |\n    A\n    say A\n  params: {A: "1\\n2"}', 3, FIRST + 4),
        ('\nstr_replace:\n  template: |\n    A\n    say A\n  params: {A: "1\\n2"}', 2, FIRST + 5),
        ("\nstr_replace:\n  template: |\n    a\n    A\n  params: {A: {get_param: word}}", 2, 3),
        ('\nlist_join:\n- ""\n- - "a\\n"\n  - "say "\n  - {get_param: word}', 2, FIRST + 4),
        ("\nif:\n- false\n- a\n- b", 1, FIRST + 4),
        ("\ndigest: [md5, a]", 1, None),
        ('\nstr_split: [",", "a,b", 1]', 1, None),
    ],
)
def test_a_line_is_followed_through_scalars_and_functions(stack, config, line, expected):
    assert places(stack, config, line) == ([("main.yaml", expected)] if expected else [])


def test_a_script_that_a_parameter_brings_is_found_in_its_environment(stack):
    env = "parameters:\n  word: |\n    a\n    b\n"
    assert places(stack, "{get_param: word}", 2, env=env) == [("env.yaml", 4)]


def test_a_script_from_the_request_has_no_line(stack):
    assert places(stack, "{get_param: word}", 2, parameters={"word": "a\nb"}) == []


def test_a_line_that_is_a_hidden_value_is_masked(stack):
    stack.deploy(template('\nstr_replace: {template: "a\\nA", params: {A: {get_param: token}}}'))
    [place] = failure(stack, f"{HOOK}: line 2: plover-anvil: command not found").related
    assert place.line == 4
    assert "plover" not in place.snippet


def test_a_config_is_found_in_another_stack_from_a_groups_member(stack):
    library = template("{get_file: ../run.sh}").replace("SoftwareDeployment", "None")
    library += "outputs:\n  id: {value: {get_resource: script}}\n"
    main = """
        heat_template_version: 2021-04-16
        resources:
          library: {type: parts/library.yaml}
          all:
            type: OS::Heat::SoftwareDeploymentGroup
            properties: {servers: {a.b: elsewhere}, config: {get_attr: [library, id]}}
    """
    stack.deploy(main, {"parts/library.yaml": library, "run.sh": "a\r\n  b\r\n"})
    [place] = failure(stack, f"{HOOK}: line 2: b: not found", "all.a.b").related
    assert (place.file, place.line, place.column, place.snippet) == ("run.sh", 2, 3, "  b")


def test_a_component_has_the_line_of_the_config_for_that_action(stack):
    configs = "configs:\n" + "".join(
        f"      - {{tool: script, actions: [{action}], config: {action}}}\n"
        for action in ("DELETE", "CREATE")
    )
    stack.deploy(
        MAIN.replace("SoftwareConfig", "SoftwareComponent").replace("group: script\n      config:", configs)
    )
    [place] = failure(stack, f"{HOOK}: 1: CREATE: not found").related
    assert "config: CREATE" in place.snippet


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 3), st.booleans()), min_size=1, max_size=4),
    st.data(),
)
def test_each_line_of_an_assembled_script_leads_to_the_line_with_its_own_words(
    tmp_path_factory, shapes, data
):
    files, items, script = {}, [], []
    for number, (length, inserted, ends_in_newline) in enumerate(shapes):
        own = [f"part{number}-{line}" for line in range(length)]
        insert = [f"insert{number}-{line}" for line in range(inserted)]
        files[f"{number}.sh"] = "\n".join(["KEY", *own]) + "\n" * ends_in_newline
        files[f"{number}.txt"] = "\n".join(insert)
        params = f"{{KEY: {{get_file: {number}.txt}}}}"
        items.append(f"{{str_replace: {{template: {{get_file: {number}.sh}}, params: {params}}}}}")
        script += [*(insert or [""]), *own, *[""] * ends_in_newline]
    stack, line = InMemory(tmp_path_factory.mktemp("cloud")), data.draw(st.integers(1, len(script)))

    found = places(stack, f'{{list_join: ["\\n", [{", ".join(items)}]]}}', line, files)
    assert [files[file].split("\n")[number - 1] for file, number in found] == [script[line - 1]] * bool(
        script[line - 1]
    )
