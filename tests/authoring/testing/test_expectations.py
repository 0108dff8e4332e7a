import json

import pytest

from tests.authoring.testing.support import places, results, verdicts

MET = [
    "outputs: {sizes: [1, 1.0], sizes.1: 1, odd.name.on: true, odd.name: {'on': true, none: null}}",
    "outputs: {login: {user: admin, password: correct-horse}, port: null}",
    "outputs: {address: {$matches: '10\\..*'}, sizes: {$length: 2}, zone: {$contains: a}}",
    "outputs: {sizes: {$contains: 1}, login: {$contains: {user: {$matches: a.*}}}}",
    "resources: {box: {properties: {networks: [{network: private}], networks.0.port: null}}}",
    "resources: {disks.*.volume: {properties: {size: 1}}, disks.1: {attributes: {size: 1}}}",
    "resources: {install: {status: CREATE_COMPLETE, properties: {server: {$id_of: box}}}}",
    "resources: {box: {attributes: {console_urls: {$contains: {}}, first_address: 10.0.0.2}}}",
    "resources: {backup: absent, disks.2: absent, disks.7.volume: absent, disks.1: {}}",
    "diagnostics: []",
    "diagnostics: [{code: assumed, severity: note, resource: wait, file: main.yaml, line: 30}]",
    "diagnostics: [{code: assumed, message: signals}]",
]
UNMET = [
    "status: UPDATE_FAILED",
    "outputs: {sizes: [1]}",
    "outputs: {sizes: [1, true]}",
    "outputs: {sizes: [1, '1']}",
    "outputs: {odd.name: {'on': true}}",
    "outputs: {odd.name.nonce: null}",
    "outputs: {port.deeper: null}",
    "outputs: {address: {$matches: '10'}}",
    "outputs: {zone: {$match: a}}",
    "outputs: {port: {$length: 0}}",
    "outputs: {login: {$contains: {usr: null}}}",
    "resources: {box: {properties: {networks: [{}]}}}",
    "resources: {box: {properties: {networks: [{network: private, prot: null}]}}}",
    "resources: {install: {properties: {server: {$id_of: config}}}}",
    "resources: {disks.*: {status: CREATE_FAILED}}",
    "resources: {box: absent}",
    "resources: {backup: {}}",
    "diagnostics: [staged-failure]",
    "diagnostics: [{code: assumed, resource: wait, line: 1}]",
]


def test_expectations_that_hold_pass(repository):
    found = results(repository, *(f"expect: {{{expectation}}}" for expectation in MET))

    assert [(result["verdict"], result["diagnostics"]) for result in found] == [("passed", [])] * len(MET)


def test_each_expectation_that_does_not_hold_fails_at_its_line(repository):
    found = results(repository, *(f"expect: {{{expectation}}}" for expectation in reversed(UNMET)))

    assert [(result["verdict"], result["diagnostics"][0]["line"]) for result in found] == [
        ("failed", line) for line in range(2, len(UNMET) + 2)
    ]


def test_a_failure_has_expected_got_and_where_the_value_came_from(repository):
    runs = ["{}", "{parameters: {count: 3}, expect: {outputs: {sizes: [1, 1], zone: b}}}"]

    sizes, zone = results(repository, *runs)[1]["diagnostics"]

    assert sizes["message"] == "The output sizes: expected [1, 1], got [1, 1, 1]."
    assert sizes["arguments"] == {"expected": [1, 1], "got": [1, 1, 1]}
    assert places(sizes) == ["main.yaml:34", "a.test.yaml:3", "disk.yaml:10"]
    assert zone["related"][1]["message"] == '"a" is the default, for the parameter zone.'


def test_a_run_must_complete_unless_its_status_or_its_errors_are_expected(repository):
    runs = ["{fail: [box], expect: {diagnostics: [staged-failure]}}", "{fail: [box]}", "{}"]

    foreseen, failed, skipped = results(repository, *runs)

    assert (foreseen["verdict"], failed["verdict"], skipped["verdict"]) == ("passed", "failed", "skipped")
    assert [found["code"] for found in failed["diagnostics"]] == ["expectation-failed", "staged-failure"]


def test_an_error_that_is_not_listed_fails_and_so_does_a_warning_where_none_is_expected(repository):
    twice = {"main.yaml": "heat_template_version: 2021-04-16\ndescription: a\ndescription: b"}
    unlisted = "{fail: [box], expect: {status: CREATE_FAILED, diagnostics: [assumed]}}"

    assert verdicts(repository, unlisted) == ["failed"]
    assert verdicts(
        repository,
        "expect: {diagnostics: []}",
        "{ignore: [duplicate-key], expect: {diagnostics: []}}",
        files=twice,
    ) == ["failed", "passed"]


def test_a_refused_parameter_is_shown_where_the_test_gives_it(repository):
    (result,) = results(repository, "parameters: {count: many}")

    assert places(result["diagnostics"][1]) == ["a.test.yaml:2"]


def test_changes_are_what_the_run_did(repository):
    runs = [
        "expect: {changes: {add: [disks, box, config, install, handle, wait], update: []}}",
        "expect: {changes: {add: [], update: [], destroy: [], keep: [disks, box]}}",
        "{parameters: {count: 3}, expect: {changes: {add: [disks.2], update: [disks], replace: []}}}",
        "{parameters: {count: 4}, expect: {changes: {add: [disks.3.volume], keep: [disks.*]}}}",
        "{parameters: {zone: b}, expect: {changes: {replace: [disks.*.volume], delete: [disks.2, disks.3]}}}",
        "{parameters: {zone: b, backups: true}, expect: {changes: {add: [backup]}}}",
        "{parameters: {zone: b}, expect: {changes: {delete: [backup], destroy: []}}}",
        "{parameters: {zone: b, image: fedora}, expect: {changes: {replace: [], destroy: [box]}}}",
        "{parameters: {count: many}, expect: {status: INVALID, changes: {delete: [], keep: [box]}}}",
        "{parameters: {zone: b, image: fedora}, fail: [box], expect: {status: UPDATE_FAILED}}",
        "{parameters: {zone: b, image: fedora}, expect: {changes: {update: []}}}",
    ]

    assert [result["diagnostics"] for result in results(repository, *runs)] == [[]] * len(runs)


@pytest.mark.parametrize("more", ["", "fail: [box], rollback: true, "])
def test_a_replacement_names_the_line_that_forces_it_even_if_it_is_rolled_back(repository, more):
    status = "ROLLBACK_COMPLETE" if more else "UPDATE_COMPLETE"
    expect = f"{{status: {status}, changes: {{replace: [], add: [box]}}}}"
    run = f"{{{more}parameters: {{zone: b}}, expect: {expect}}}"

    replaced, added = results(repository, "{}", run)[1]["diagnostics"]

    assert replaced["arguments"]["got"] == ["disks.0.volume", "disks.1.volume"]
    assert replaced["related"][0]["message"] == "disks.0.volume is replaced, because of availability_zone."
    assert places(replaced) == (["disk.yaml:4"] if more else ["disk.yaml:8", "a.test.yaml:3"])
    assert added["related"][0]["message"] == "box is kept."


@pytest.mark.parametrize(
    "run",
    [
        "{parameters: {password: tr0ub4dor}, expect: {outputs: {login.password: tr0ub4dot}}}",
        "{parameters: {password: tr0ub4dor}, expect: {outputs: {login: {password: tr0ub4dot}}}}",
        "{parameters: {password: tr0ub4dor}, expect: {outputs: {zone: b}}}",
        "{parameters: {pasword: tr0ub4dor}}",
        "{paramters: {password: tr0ub4dor}}",
        "{parameters: {password: 'tr0ub4dor}}",
    ],
)
def test_a_failure_tells_no_secret_nor_what_nearly_is_one(repository, run):
    (result,) = results(repository, run)

    assert result["diagnostics"]
    assert "tr0ub4d" not in json.dumps(result)
