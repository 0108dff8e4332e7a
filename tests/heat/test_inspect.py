"""What `orchweb inspect` says of a stack that it can read whole."""

import json
import shutil

import pytest

from orchweb.cli import inspection
from orchweb.heat.inspection.reading import Reading
from orchweb.heat.inspection.result import inspect
from orchweb.hot.limits import Limits
from orchweb.hot.values import MASK, Secret
from tests.heat.support import PASSWORD, STACKS, checkout_of, orchweb, places, recorded
from tests.support import CASES, blueprint, hot

SHOP = checkout_of(STACKS / "shop")
JOIN = ("error", "deployment-failed", "parts/node.yaml", 14, 2, (("main.yaml", 9),))


@pytest.fixture
def checkout(tmp_path):
    return shutil.copytree(STACKS / "shop", tmp_path / "elsewhere")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_like_failures_are_one_cause_with_its_stderr(heat):
    result = orchweb("inspect", heat.play("shop"), *SHOP)

    assert places(result.report) == [JOIN]
    (cause,) = result.report.diagnostics
    assert (cause.members, cause.blocked, cause.stderr_differs) == (("1", "2"), ("announce",), 1)
    assert cause.deploy_stderr == "north refused node 1 with the password ******\n"
    assert cause.trace[0].registry["file"] == "env.yaml"
    assert (result.exit_code, result.report.outputs["size"]) == (1, 3)
    assert "resources: 12" in result.stderr
    assert PASSWORD not in result.output


def test_without_a_checkout_the_place_is_labelled_as_reconstructed(heat):
    result = orchweb("inspect", heat.play("shop"), form="text")

    assert "--> parts/node.yaml:" in result.stdout
    assert "(reconstructed" in result.stdout
    assert "|   join:" in result.stdout


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("core/resource-reads-broken-output", ("error", "unknown-parameter", "bottom.yaml", 8)),
        ("core/output-missing-two-levels-down", ("warning", "unknown-output", "middle.yaml", 9)),
        ("language/hidden-value-in-error", ("error", "constraint", "main.yaml", 13)),
    ],
    ids=["no resource failed", "complete stack", "hidden value"],
)
def test_the_cause_is_found_where_heat_names_no_line(heat, case, expected):
    result = orchweb("inspect", heat.play(case.partition("/")[2]), *checkout_of(CASES / case))

    assert [place[:4] for place in places(result.report)] == [expected]
    assert "made-up-walrus-tango" not in result.output


def test_an_output_error_is_traced_by_its_words_where_evaluation_finds_nothing(heat):
    name = heat.play("output-missing-two-levels-down")
    middle = next(key for key in heat.reading["files"] if key.endswith("middle.yaml"))
    sound = '{"heat_template_version": "rocky", "outputs": {"role_data": {"value": null}}}'
    heat.reading["files"][middle] = sound

    (warning,) = orchweb("inspect", name).report.diagnostics

    assert (warning.severity, warning.file, warning.output) == ("warning", "middle.yaml", "role_data")
    assert "The Referenced Attribute" in warning.message


def test_members_with_random_names_are_grouped(heat):
    report = orchweb("inspect", heat.play("scaled"), *checkout_of(STACKS / "scaled")).report

    assert places(report) == [("error", "resource-failed", "member.yaml", 4, 2, (("main.yaml", 3),))]


def test_an_aborted_sibling_is_no_cause(heat):
    name = heat.play("shop")
    salt = next(body for body in heat.reading["resources"] if body["resource_name"] == "salt")
    salt |= {"resource_status": "CREATE_FAILED", "resource_status_reason": "CREATE aborted"}

    report = orchweb("inspect", name, *SHOP).report

    assert places(report) == [JOIN]
    assert report.diagnostics[0].hint == "Heat aborted salt, which did not fail by itself."


def test_a_time_out_is_put_down_to_what_was_still_running(heat):
    (cause,) = orchweb("inspect", heat.play("slow"), *checkout_of(STACKS / "slow")).report.diagnostics

    assert (cause.code, cause.resource, cause.line) == ("timed-out", "kitchen.roast", 4)
    assert cause.blocked == ("dinner",)


def test_a_rollback_is_explained_by_the_events_that_it_left(heat):
    result = orchweb("inspect", heat.play("rolled-back"), *checkout_of(STACKS / "refused-values"))

    assert (result.exit_code, result.report.status) == (1, "ROLLBACK_COMPLETE")
    assert places(result.report) == [("error", "constraint", "vault.yaml", 10, 1, (("main.yaml", 3),))]
    assert "is not an integer" in orchweb("inspect", heat.name).report.diagnostics[0].message


def test_what_a_rollback_made_heat_forget_is_not_taken_from_the_checkouts_defaults():
    parameters = {
        "pin": {"type": "string", "hidden": True, "default": "a"},
        "size": {"type": "number", "default": 2},
    }
    plan = blueprint(hot(parameters=parameters, outputs={"pin": {"value": {"get_param": "pin"}}}))

    inspection = inspect(Reading.from_json(recorded("rolled-back")), plan, Limits())

    assert inspection.report.outputs == {}
    assert [inspection.root.parameters[name] for name in parameters] == [Secret(MASK), "<unknown>"]


def test_a_failure_in_a_template_that_only_the_operator_maps_is_found_in_that_template(heat):
    name = heat.play("shop")
    node = heat.reading["files"].pop(heat.reading["environment"]["resource_registry"].pop("Shop::Node"))
    heat.faults["-cluster-.*/template"] = 200, json.loads(node)

    (cause,) = (
        diagnostic for diagnostic in orchweb("inspect", name).report.diagnostics if diagnostic.is_error
    )

    assert (cause.snippet, cause.members, cause.reconstructed) == ("  join:", ("1", "2"), True)
    assert cause.file.endswith("Shop-Node.yaml")
    assert sum(path.endswith("/template") for _, path in heat.requests) == 2


def test_a_deployed_file_with_the_name_of_the_checkouts_root_does_not_take_its_place(heat, checkout):
    root = (checkout / "main.yaml").rename(checkout / "node.yaml")
    shutil.rmtree(checkout / "parts")

    cause, *_ = orchweb("inspect", heat.play("shop"), "-t", root).report.diagnostics

    assert (cause.snippet, cause.trace[0].file, cause.trace[0].line) == ("  join:", "node.yaml", 9)


def test_comments_and_layout_move_the_line_and_are_no_difference(heat, checkout):
    edit(checkout / "parts/node.yaml", "resources:\n", "# one\n# two\nresources:\n")
    edit(checkout / "env.yaml", "parameters:\n  size: 3", "parameters: {size: 3}")

    assert places(orchweb("inspect", heat.play("shop"), *checkout_of(checkout)).report) == [
        (*JOIN[:3], 16, *JOIN[4:])
    ]


def test_each_difference_of_the_checkout_is_located_and_the_cause_keeps_its_real_line(heat, checkout):
    edit(checkout / "parts/node.yaml", "  script:\n", "  extra: {type: OS::Heat::None}\n  script:\n")
    edit(checkout / "parts/node.yaml", "nowhere", "somewhere")
    edit(checkout / "main.yaml", "  salt:\n    type: OS::Heat::RandomString\n", "")
    edit(checkout / "parts/join.sh", "join-cluster", "enter-cluster")
    edit(checkout / "env.yaml", "north", "south")

    cause, *differences = orchweb("inspect", heat.play("shop"), *checkout_of(checkout)).report.diagnostics

    assert (cause.file, cause.line, cause.snippet, cause.reconstructed) == (
        "parts/node.yaml",
        15,
        "  join:",
        False,
    )
    assert cause.trace[0].line == 9
    assert sorted((diagnostic.file, diagnostic.line, diagnostic.message) for diagnostic in differences) == [
        ("env.yaml", 4, "parameter_defaults.leader was deployed with another value than the checkout has."),
        ("main.yaml", 8, "resources.salt was deployed, but is not in the checkout."),
        ("parts/join.sh", 2, "parts/join.sh was deployed with other text here."),
        ("parts/node.yaml", 8, "resources.extra is in the checkout, but was not deployed."),
        (
            "parts/node.yaml",
            19,
            "resources.join.properties.server was deployed with another value than the checkout has.",
        ),
    ]


def test_templates_are_found_in_the_checkout_though_the_environment_is_not_named(heat):
    cause, lack = orchweb("inspect", heat.play("shop"), "-t", STACKS / "shop/main.yaml").report.diagnostics

    assert (cause.file, cause.line, cause.reconstructed) == ("parts/node.yaml", 14, False)
    assert "resource_registry.Shop::Node" in lack.message


def test_a_checkout_that_does_not_parse_is_reported_and_the_cause_still_found(heat, checkout):
    edit(checkout / "parts/node.yaml", "server: nowhere", "server: [nowhere")

    cause, *warnings = orchweb("inspect", heat.play("shop"), *checkout_of(checkout)).report.diagnostics

    assert (cause.code, cause.reconstructed) == ("deployment-failed", True)
    assert ("syntax", "parts/node.yaml") in [(diagnostic.code, diagnostic.file) for diagnostic in warnings]


def test_following_shows_new_events_and_ends_with_the_report(heat, monkeypatch):
    name = heat.play("shop-in-progress")
    monkeypatch.setattr(inspection, "PAUSE", 0)
    heat.faults["limit=1$"] = lambda: heat.play("shop") and None

    result = orchweb("inspect", name, "--follow", *SHOP)

    assert "cluster.1.join  CREATE_FAILED" in result.stderr
    assert places(result.report) == [JOIN]


def test_the_page_stands_alone_and_holds_no_secret(heat, tmp_path):
    name = heat.play("shop")
    for deployment in heat.reading["deployments"]:
        deployment["output_values"]["deploy_stderr"] += "<script>alert(1)</script>"
    salt = next(
        output["output_value"]
        for output in recorded("shop")["stack"]["outputs"]
        if output["output_key"] == "salt"
    )

    orchweb("inspect", name, *SHOP, "--html", tmp_path / "page.html")

    page = (tmp_path / "page.html").read_text()
    for shown in ("<svg", 'data-address="cluster.1.join"', "parts/node.yaml:14", "north refused node 1"):
        assert shown in page
    for absent in (PASSWORD, salt, "<script", "<link", "src=", "url(", "@import"):
        assert absent not in page


def test_a_page_that_cannot_be_written_leaves_the_report(heat, tmp_path):
    result = orchweb("inspect", heat.play("shop"), "--html", tmp_path / "absent/page.html")

    assert (result.exit_code, result.report.status) == (2, "CREATE_FAILED")
    assert "Cannot write" in result.stderr


def test_a_time_out_at_a_hook_names_the_hook(heat):
    name = heat.play("slow")
    roast = next(body for body in heat.reading["resources"] if body["resource_name"] == "roast")
    roast |= {"resource_status": "INIT_COMPLETE", "resource_status_reason": ""}
    for event in (body for body in heat.reading["events"] if body["resource_name"] == "roast"):
        event["resource_status"] = "INIT_COMPLETE"
        event["resource_status_reason"] = "CREATE paused until Hook pre-create is cleared"

    (cause,) = orchweb("inspect", name).report.diagnostics

    assert cause.message.endswith("while roast was waiting for the hook pre-create to be cleared.")


def with_a_line_in_stderr(heat):
    name = heat.play("shop")
    for deployment in heat.reading["deployments"]:
        if deployment["output_values"].get("deploy_status_code"):
            deployment["output_values"]["deploy_stderr"] = (
                f"/a/heat-config-script/{deployment['config_id']}: 2: no"
            )
    return name


def test_the_line_of_the_script_is_in_the_report_and_on_its_page(heat, tmp_path):
    result = orchweb("inspect", with_a_line_in_stderr(heat), *SHOP, "--html", tmp_path / "page.html")

    [place] = result.report.diagnostics[0].related
    assert (place.file, place.line) == ("parts/join.sh", 2)
    page = (tmp_path / "page.html").read_text()
    assert 'data-number="2">join-cluster' in page
    assert ".cause.error" in page


def test_the_line_of_a_script_that_was_edited_since_is_said_to_be_the_deployed_one(heat, checkout):
    edit(checkout / "parts/join.sh", "join-cluster", "set -e\njoin")
    [place] = (
        orchweb("inspect", with_a_line_in_stderr(heat), *checkout_of(checkout)).report.diagnostics[0].related
    )
    assert place.snippet.startswith("join-cluster")
    assert "as it was deployed" in place.message


@pytest.mark.parametrize(
    "checkout", [[], checkout_of(STACKS / "ports-shown")], ids=["alone", "with its checkout"]
)
def test_a_deleted_stack_has_no_warnings_about_what_has_gone(heat, checkout):
    report = orchweb("inspect", heat.play("deleted"), *checkout).report

    assert (report.status, places(report), report.outputs) == ("DELETE_COMPLETE", [], {})


@pytest.mark.parametrize(("shown", "kept"), [(90, 90), (0, None), (True, None), (2**40, 1_000_000)])
def test_a_time_limit_from_heat_is_one_that_a_date_can_hold(shown, kept):
    assert Reading(stack={"timeout_mins": shown}).timeout_mins == kept
