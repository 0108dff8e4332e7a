import pytest

from tests.hot.support import check, codes, found

DECLARED = "parameters: {NtpServer: {type: string}, Disk1Size: {type: number}}"


@pytest.mark.parametrize("name", ["NtpSevrer", "NtpServers", "ntp_server", "NTPServer"])
def test_a_default_that_nearly_matches_a_parameter_of_any_template_is_a_slip(name):
    [warning] = check("resources: {}", f"parameter_defaults: {{{name}: a}}", files={"child.yaml": DECLARED})
    assert (warning.code, warning.file, warning.hint) == (
        "unused-default",
        "env.yaml",
        "Did you mean NtpServer?",
    )


@pytest.mark.parametrize("defaults", ["{DnsServer: a}", "{Disk2Size: 1}", "{NtpServer: a, NtpServers: b}"])
def test_a_default_for_some_other_template_draws_nothing(defaults):
    assert check(DECLARED, f"parameter_defaults: {defaults}") == []


def test_a_wildcard_in_one_file_hides_an_entry_in_another():
    wildcard, exact = (
        "resource_registry: {'A::*': OS::Heat::None}",
        "resource_registry: {A::B: OS::Heat::Value}",
    )
    assert found("resources: {}", wildcard, exact) == [("warning", "wildcard-hides-entry", "env1.yaml", 1)]


@pytest.mark.parametrize(
    "registry",
    [
        "{'A::*': OS::Heat::None, A::B: OS::Heat::None}",
        "{'A::*': 'OS::Heat::*', A::B: OS::Heat::Value}",
        "{'B::*': OS::Heat::None, A::B: OS::Heat::Value}",
    ],
)
def test_a_wildcard_that_changes_nothing_for_an_entry_draws_nothing(registry):
    assert check("resources: {}", f"resource_registry: {registry}") == []


@pytest.mark.parametrize(("resources", "severity"), [("{}", "warning"), ("{a: {type: A::B}}", "error")])
def test_an_entry_s_missing_file_is_an_error_once_it_is_used(resources, severity):
    assert found(f"resources: {resources}", "resource_registry: {A::B: b.yaml}") == [
        (severity, "missing-file", "env.yaml", 1)
    ]


def test_warnings_are_silenced_for_a_line_or_a_run_and_errors_are_not():
    main = """
        outputs:
          a: {value: {get_parm: p}}  # orchweb: ignore[yaml-surprise, function-as-data]
          b: {value: {get_parm: p}}
          c: {valeu: 1}  # orchweb: ignore[unknown-key]
    """
    assert [(diagnostic.code, diagnostic.line) for diagnostic in check(main, strict=True)] == [
        ("function-as-data", 3),
        ("unknown-key", 4),
    ]
    assert codes(main, ignore=["function-as-data", "unknown-key"]) == ["unknown-key"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("databse", ["unmatched-rule"]), ("databse*", ["unmatched-rule"]), ("data*", []), ("gateway", [])],
)
def test_rules_under_a_name_that_nearly_matches_a_resource_are_a_slip(name, expected):
    environment = f"resource_registry: {{resources: {{{name}: {{hooks: pre-create}}}}}}"
    assert codes("resources: {database: {type: OS::Heat::None}}", environment) == expected
