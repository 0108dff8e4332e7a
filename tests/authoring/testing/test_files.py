"""Finding and reading test files, their mistakes, and the forms of their results."""

from xml.etree.ElementTree import fromstring, parse

import pytest

from orchweb import examples
from tests.authoring.testing.support import FILES, MAIN, results, verdicts

PASSING = "template: main.yaml\nruns:\n  - name: créé\n    expect: {outputs: {zone: a}}\n"
MISTAKES = {
    "{expects: {}}": ("unknown-key", "expect"),
    "expect: {output: {}}": ("unknown-key", "outputs"),
    "expect: {changes: {replaces: []}}": ("unknown-key", "replace"),
    "expect: {resources: {box: {propertis: {}}}}": ("unknown-key", "properties"),
    "expect: {status: CREATE_COMPLET}": ("bad-definition", "CREATE_COMPLETE"),
    "expect: {diagnostics: [stage-failure]}": ("bad-definition", "staged-failure"),
    "expect: {outputs: {sises: null}}": ("unknown-output", "sizes"),
    "expect: {resources: {bakup: absent}}": ("unknown-resource", "backup"),
    "expect: {resources: {box: {properties: {flavour: null}}}}": ("unknown-property", "flavor"),
    "expect: {resources: {box: {attributes: {adresses: null}}}}": ("unknown-attribute", "addresses"),
    "expect: {outputs: {port: {$id_of: boxx}}}": ("unknown-resource", "box"),
    "expect: {changes: {keep: [boxx]}}": ("unknown-resource", "box"),
    "expect: {diagnostics: [{code: assumed, resource: wiat}]}": ("unknown-resource", "wait"),
    "{parameters: {cuont: 1}, expect: {status: INVALID}}": ("unknown-parameter", "count"),
    "{fail: [disk.1], expect: {status: INVALID}}": ("unknown-resource", "disks.1"),
    "{template: mian.yaml, expect: {status: INVALID}}": ("missing-file", "main.yaml"),
    "mock: {instal: {port: 1}}": ("unknown-resource", "install"),
    "mock: {install: {prot: 1}}": ("unknown-output", "port"),
    "mock: {disks.0: {sise: 1}}": ("unknown-output", "size"),
    "mock: {wait: {dta: 1}}": ("unknown-key", "data"),
}


@pytest.mark.parametrize(("run", "mistake"), MISTAKES.items(), ids=MISTAKES)
def test_what_is_misspelt_is_an_error_at_its_line_with_what_was_meant(repository, run, mistake):
    (result,) = results(repository, run)

    (found,) = result["diagnostics"]
    assert (result["verdict"], found["file"], found["line"]) == ("error", "a.test.yaml", 2)
    assert (found["code"], found["hint"]) == (mistake[0], f"Did you mean {mistake[1]}?")


@pytest.mark.parametrize(
    "run",
    [
        *("", "5", "expect:", "expect: []", "name: []", "fail: box", "fail: [disks.*]", "rollback: maybe"),
        *("mock: {box: 1}", "mock: {wait: {status: DONE}}", "parameters: [a]", "environments: a.yaml"),
        *(
            "{expect: {}, expect: {}}",
            "expect: {resources: {box: gone}}",
            "expect: {diagnostics: [{line: 1}]}",
        ),
        *("expect: {outputs: {zone: {$matches: '('}}}", "expect: {outputs: {zone: [{$length: true}]}}"),
        *("expect: {resources: {disks.7.volum: absent}}", "expect: {changes: {add: box}}", "{a: ["),
        *("expect: {}", "expect: {outputs: {}}", "expect: {resources: {}}", "expect: {changes: {}}"),
        *("expect: {changes: {keep: []}}", "expect: {changes: {replace: }}"),
        *("expect: {resources: {box: {properties: {}}}}", "expect: {outputs: {zone: {$contains: ''}}}"),
        "expect: {resources: {disks.00: absent}}",
        "{parameters: {count: x}, expect: {status: INVALID, resources: {disks.0.volum: absent}}}",
    ],
)
def test_a_run_of_the_wrong_shape_is_an_error(repository, run):
    assert verdicts(repository, run) == ["error"]


@pytest.mark.parametrize(
    "run",
    [
        "{fail: [box], parameters: {count: x}, expect: {status: INVALID}}",
        "{fail: [wait], mock: {install: {deploy_status_code: 1}}, expect: {status: CREATE_FAILED}}",
    ],
)
def test_another_failure_does_not_pass_for_the_staged_one(repository, run):
    main = MAIN.replace("  wait:\n", "  wait:\n    depends_on: install\n")

    (result,) = results(repository, run, files={"main.yaml": main})

    assert result["verdict"] == "failed"
    assert result["diagnostics"][0]["hint"] == "The run never came to them."


def test_an_address_in_a_group_that_only_the_run_opens_is_checked_after_it(repository):
    files = {"main.yaml": MAIN.replace("count: {get_param: count}", "count: {get_attr: [install, port]}")}
    mock = {"install": {"port": 1}}
    staged = "{fail: [disks.0.volume], expect: {status: CREATE_FAILED}}"

    assert verdicts(repository, staged, files=files, mock=mock) == ["passed"]
    assert verdicts(repository, "fail: [disks.0.volum]", files=files, mock=mock) == ["error"]


def test_a_mock_of_the_whole_file_must_find_its_resource_in_some_run(repository):
    mock = {"backup": {"size": 1}}

    assert verdicts(repository, "{}", "parameters: {backups: true}", "{}", mock=mock) == ["passed"] * 3
    assert verdicts(repository, "{}", "{}", mock=mock) == ["passed", "error"]


@pytest.mark.parametrize("files", [{}, {"a.test.yaml": "template: main.yaml\nruns: []"}, {"a.test.yaml": ""}])
def test_finding_no_tests_is_an_error(repository, files):
    repository.write(FILES | files)

    result = repository.run("test", "--junit", "results.xml")

    assert result.exit_code == 1
    assert parse("results.xml").getroot().get("errors") == "1"


def test_a_template_that_is_given_as_a_test_is_one_error(repository):
    repository.write(FILES)

    (found,) = repository.report("test", "main.yaml")["diagnostics"]

    assert (found["file"], found["message"]) == ("main.yaml", "This is a template, and not a test file.")


def test_a_file_that_lacks_its_runs_says_so(repository):
    repository.write(FILES | {"a.test.yaml": "template: main.yaml"})

    assert repository.report("test")["diagnostics"][0]["message"] == "The file needs the key runs."


def test_tests_are_found_at_any_depth_but_not_where_git_or_the_project_leaves_out(repository):
    below = PASSING.replace("main.yaml", "../main.yaml")
    left_out = {
        "build/c.test.yaml": "",
        "old/d.test.yaml": "",
        ".gitignore": "build",
        "orchweb.yaml": "exclude: [old]",
    }
    repository.write(
        FILES | left_out | {"a.test.yml": PASSING, "tests/b.test.yaml": below, "named.yaml": PASSING}
    )

    def files(*paths):
        return [(run["file"], run["verdict"]) for run in repository.report("test", *paths)["runs"]]

    assert files() == [("a.test.yml", "passed"), ("tests/b.test.yaml", "passed")]
    assert files("tests", "tests/b.test.yaml", "named.yaml") == [
        ("tests/b.test.yaml", "passed"),
        ("named.yaml", "passed"),
    ]
    assert repository.run("test", "absent").exit_code == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_gives_the_same_result(repository, encoding):
    repository.write(FILES)
    text = PASSING.replace("main.yaml", ".\\main.yaml").replace("\n", "\r\n")
    (repository.folder / "a.test.yaml").write_bytes(text.encode(encoding))

    (result,) = repository.report("test")["runs"]

    assert (result["name"], result["line"], result["verdict"]) == ("créé", 3, "passed")


def test_the_project_file_gives_the_template_its_environments_and_its_parameters(repository):
    root = "- {template: main.yaml, environments: [b.yaml], parameters: {count: 1}}\n"
    test = (
        "runs: [{expect: {outputs: {zone: b, sizes: [1]}}}, {environments: [], expect: {outputs: {zone: a}}}]"
    )
    repository.write(FILES | {"b.yaml": "parameters: {zone: b}", "tests/a.test.yaml": test})
    assert repository.report("test")["diagnostics"][0]["message"] == "The test names no template."

    repository.write({"orchweb.yaml": f"roots:\n{root}"})
    assert repository.report("test")["status"] == "PASSED"
    assert repository.report("rehearse", "-t", "main.yaml")["outputs"]["zone"] == "b"

    repository.write({"orchweb.yaml": f"roots:\n{root}- main.yaml"})
    assert "several times" in repository.report("test")["diagnostics"][0]["message"]
    assert repository.run("rehearse", "-t", "main.yaml").exit_code == 2


def test_junit_and_annotations_keep_users_text_as_text(repository):
    name = r'"<a>&\u0001\uffff\n::error::"'
    results(repository, "{}", f"{{name: {name}, expect: {{outputs: {{zone: {name}}}}}}}", "fail: [box]", "{}")

    suite = fromstring(repository.run("test", "--format", "junit").stdout_bytes).find("testsuite")
    lines = repository.run("test", "--format", "github").stdout.splitlines()

    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["4", "2", "0", "1"]
    assert [[part.tag for part in case] for case in suite] == [[], ["failure"], ["failure"], ["skipped"]]
    assert suite[1].get("name").startswith("<a>&")
    assert "a.test.yaml:3" in suite[1][0].text
    commands = [line for line in lines if line.lstrip().startswith("::")]
    assert [line.split(",col")[0] for line in commands] == [
        *(
            "::error file=a.test.yaml,line=3",
            "::error file=a.test.yaml,line=4",
            "::error file=main.yaml,line=16",
        )
    ]
    assert "%0Amain.yaml:4 " in commands[0]
    assert lines[-1] == "FAILED: 1 passed, 2 failed, 1 skipped"


@pytest.mark.parametrize("name", examples.EXAMPLES)
def test_each_example_has_a_test_that_passes(repository, name):
    result = repository.run("test", examples.FOLDER / name)

    assert result.exit_code == 0, result.stdout
    assert not list(repository.folder.iterdir())
