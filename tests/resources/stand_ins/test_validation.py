import subprocess
import sys

import pytest

from orchweb.engine.plan.validate import validate
from orchweb.resources.catalogue import find_type
from orchweb.stacks import operations
from tests.resources.support import attr, diagnostics, refusal
from tests.support import blueprint, hot, resource

QUEUE = resource("OS::Zaqar::Queue")
VPN = "OS::Neutron::VPNService"
TASK = {"name": "first", "action": "std.noop"}


def errors(main, *args, **kwargs):
    found = (found for found in diagnostics(main, *args, **kwargs) if found.severity == "error")
    return [(error.code, error.path.removeprefix("resources.it.")) for error in found]


def workflow(*tasks, **properties):
    return resource("OS::Mistral::Workflow", **{"type": "direct", "tasks": list(tasks), **properties})


@pytest.mark.parametrize(
    ("definition", "code", "path"),
    [
        (resource("OS::Zaqar::Queue", nmae="a"), "unknown-property", "properties.nmae"),
        (resource("OS::Zaqar::Queue", name="a" * 65), "constraint", "properties.name"),
        (resource("OS::Zaqar::SignedQueueURL"), "missing-property", "properties"),
        (resource("OS::Zaqar::SignedQueueURL", queue="a", ttl="banana"), "wrong-type", "properties.ttl"),
        (
            resource("OS::Zaqar::SignedQueueURL", queue="a", methods=["GO"]),
            "constraint",
            "properties.methods[0]",
        ),
        (resource("OS::Quantum::MeteringLabel", shared=3), "wrong-type", "properties.shared"),
        (
            resource("AWS::EC2::VPC", InstanceTenancy="default"),
            "unsupported-feature",
            "properties.InstanceTenancy",
        ),
        (resource(VPN, router="a"), "missing-property", "properties"),
        (resource(VPN, router="a", subnet="b", subnet_id="b"), "constraint", "properties.subnet_id"),
        (workflow(TASK | {"workflow": "other"}), "constraint", "properties.tasks[0].workflow"),
        (workflow({"name": "idle"}), "missing-property", "properties.tasks[0]"),
        (workflow(TASK, type="reverse"), "missing-property", "properties"),
        (resource("OS::Nova::Quota", project="a"), "missing-property", "properties"),
        (
            resource("OS::Neutron::Segment", network="a", network_type="gre", physical_network="b"),
            "constraint",
            "properties.physical_network",
        ),
        (
            resource(
                "AWS::AutoScaling::AutoScalingGroup",
                AvailabilityZones=[],
                InstanceId="a",
                MinSize=2,
                MaxSize=1,
            ),
            "constraint",
            "properties.MaxSize",
        ),
        (QUEUE | {"deletion_policy": "Snapshot"}, "bad-definition", "deletion_policy"),
    ],
)
def test_a_mistake_is_one_located_error(definition, code, path):
    assert errors(hot({"it": definition})) == [(code, path)]


def test_old_spellings_and_unknown_values_pass():
    unknown = {"get_param": "unknown"}
    resources = {
        "old": resource(VPN, router_id="a", subnet_id="b"),
        "flow": workflow({"name": "first", "action": unknown}, type=unknown),
    }
    assert errors(hot(resources, parameters={"unknown": {"type": "string"}})) == []


def test_correct_code_draws_one_note_even_when_strict():
    [note] = diagnostics(hot({"it": QUEUE}, {"link": attr("it", "href", "more")}), strict=True)
    assert (note.severity, note.code, note.path) == ("note", "unchecked-type", "resources.it.type")


def test_a_misspelt_attribute_or_type_is_named():
    found = diagnostics(
        hot({"it": QUEUE, "other": resource("OS::Zaqar::Queu")}, {"link": attr("it", "herf")})
    )
    hints = {error.code: error.hint for error in found if error.severity == "error"}
    assert hints == {
        "unknown-attribute": "Did you mean href?",
        "unknown-type": "Did you mean OS::Zaqar::Queue?",
    }


def test_a_type_that_heat_has_retired_takes_anything_and_draws_a_warning():
    [warning] = diagnostics(
        hot({"it": resource("OS::Neutron::LBaaS::Pool", any=1)}, {"out": attr("it", "thing")})
    )
    assert (warning.severity, warning.code) == ("warning", "retired-type")
    assert warning.hint == "Use OS::Octavia::Pool instead."


@pytest.mark.parametrize(
    "name", ["OS::Zaqar::Queue", "OS::Senlin::Node", "AWS::CloudFormation::WaitConditionHandle"]
)
def test_a_deploy_that_is_no_rehearsal_is_refused_at_any_depth(stacks, name):
    error = refusal(stacks, hot({"part": resource("part.yaml")}), {"part.yaml": hot({"it": resource(name)})})
    assert (error.code, error.resource) == ("unsupported-type", "part.it")


def test_a_template_in_the_place_of_a_stand_in_deploys_although_heat_would_want_more_of_it():
    registry = {"resource_registry": {"OS::Zaqar::Queue": "queue.yaml"}}
    validation = validate(blueprint(hot({"it": QUEUE}), {"queue.yaml": hot()}, registry), deploying=True)
    assert [(found.severity, found.code) for found in validation.diagnostics] == [
        ("warning", "facade-mismatch")
    ]


def test_such_a_template_stays_in_service_once_orchweb_builds_the_type(stacks, monkeypatch):
    def files(queue):
        return blueprint(
            hot({"it": QUEUE}),
            {"queue.yaml": queue},
            {"resource_registry": {"OS::Zaqar::Queue": "queue.yaml"}},
        )

    stack = stacks.create(files(hot(outputs={"href": "a"})))
    monkeypatch.setattr(find_type("OS::Zaqar::Queue"), "stands_in", False)
    assert stacks.update(stack, files(hot(outputs={"href": "a"}))).state == "UPDATE_COMPLETE"
    with pytest.raises(operations.InvalidError, match="lacks outputs"):
        stacks.update(stack, files(hot()))


@pytest.mark.parametrize(
    ("date", "deploying", "severity"),
    [("2017-12-28", False, "warning"), ("2017-12-28", True, "error"), ("soon", False, "error")],
)
def test_a_date_that_has_passed_is_an_error_only_in_a_deployment(date, deploying, severity):
    main = hot(
        {"it": resource("OS::Barbican::Order", type="key", algorithm="aes", bit_length=256, expiration=date)}
    )
    found = validate(blueprint(main), deploying=deploying, rehearsing=True).diagnostics
    assert [problem.severity for problem in found if problem.code == "constraint"] == [severity]


def test_only_the_schemas_that_are_met_are_read():
    program = """if True:
        import sys
        sys.addaudithook(lambda event, about: event == "open" and print(about[0]))
        from orchweb.engine.blueprint.model import Blueprint
        from orchweb.engine.plan.validate import validate
        validate(Blueprint({"main.yaml": sys.argv[1]}, "main.yaml", []))
    """
    main = hot({"built": resource("RandomString"), "it": QUEUE})
    opened = subprocess.check_output([sys.executable, "-c", program, main], text=True)
    assert [path.rpartition("/")[2] for path in opened.splitlines() if "/schemas/" in path] == [
        "OS.Zaqar.json"
    ]
