"""A stack is taken over from a real Heat that does not allow abandoning it, and released there."""

import requests

from tests.cli.support import Site
from tests.heat.plan.support import by_address
from tests.heat.support import STACKS


def test_the_members_stay_and_a_release_sets_off_nothing_that_an_update_would(heat, tmp_path):
    site, name = Site(tmp_path), heat.wait(heat.create(STACKS / "restless"))
    policy = by_address(heat.resources(name))["site.grow"]
    requests.post(f"{policy['links'][0]['href']}/signal", timeout=600).raise_for_status()
    heat.until(
        lambda: sum(address.startswith("site.pool.") for address in by_address(heat.resources(name))) == 2
    )
    listed = by_address(heat.resources(heat.wait(name))).items()
    members = {body["resource_name"]: body["physical_resource_id"] for at, body in listed if "pool." in at}
    paths = [f"/software_deployments/{run['physical_resource_id']}" for run in heat.deployments(name, 2)]
    deployments = list(map(heat.get, paths))

    with site.serving():
        taken = site.report("take-over", name, OS_ENDPOINT=heat.url)
        released = site.call("take-over", "--release", name, "--yes", OS_ENDPOINT=heat.url)

    assert taken["outputs"] == {"site": members}
    assert [found["code"] for found in taken["diagnostics"]].count("not-kept") == 2
    assert released.returncode == 0, released.stderr
    # Heat lists a deleted stack for a moment longer.
    heat.until(lambda: name not in str(heat.get("/stacks", show_nested="true")["stacks"]))
    assert list(map(heat.get, paths)) == deployments
