"""Each plan is followed by the update itself, in a real Heat, which may do less than the plan said."""

from tests.heat.plan.support import by_address, edited, judged, plan, told

OFFICE = "parts/office.yaml"
UPDATES = [
    ({"title": "Bills", "clerks": 3}, [("main.yaml", "min_wait: 0", "min_wait: 0.1")]),
    ({"salt_length": 9, "clerks": 1}, [("main.yaml", "key=KEY", "code=KEY")]),
    ({"password": "made-up-other"}, [(OFFICE, "RandomString}", "RandomString, properties: {length: 4}}")]),
]


def test_heat_does_no_more_than_each_plan_said_and_all_that_was_certain(heat, tmp_path):
    name = heat.build_ledger(folder := edited(tmp_path))
    for parameters, edits in UPDATES:
        given = [f"--parameter={key}={value}" for key, value in parameters.items()]
        planned, before = plan(name, edited(folder, *edits), *given), by_address(heat.resources(name))
        heat.openstack(
            "stack",
            "update",
            "--existing",
            name,
            "-t",
            folder / "main.yaml",
            "-e",
            folder / "env.yaml",
            *given,
        )
        after = by_address(heat.resources(heat.wait(name)))
        assert heat.show(name)["stack_status"] == "UPDATE_COMPLETE"
        assert judged(planned, before, after) == {}
        certain = [address for address, action in told(planned).items() if not action.endswith("?")]
        assert [address for address in certain if before.get(address) == after.get(address)] == []
