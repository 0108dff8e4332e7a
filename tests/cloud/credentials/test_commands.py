"""`cloud add`, `deploy` and `inspect`, as someone runs them who has only what `openstack` needs."""

import pytest
import yaml

from tests.cli.support import Site, write
from tests.cloud.credentials.support import save
from tests.cloud.openstack.stand_in import PASSWORD, serving
from tests.heat import support as heat_support
from tests.support import hot, resource

SIMULATION = "goes to the local cloud, a simulation"


def openrc(url, password, **more):
    return {
        "OS_AUTH_URL": url,
        "OS_USERNAME": "ann",
        "OS_PASSWORD": password,
        "OS_PROJECT_NAME": "shop",
    } | more


@pytest.mark.slow
def test_from_an_openrc_to_a_stack_on_a_cloud_with_a_private_authority(tmp_path, home, authority):
    site = Site(write(tmp_path, {"main.yaml": hot({"net": resource("OS::Neutron::Net")})}))

    def deploy(name, *options, **variables):
        result = site.call("deploy", name, "-t", tmp_path / "main.yaml", *options, **variables)
        return result.stderr.splitlines()[0], result.stdout.splitlines()[-1]

    with site.serving(), serving(authority.stand_in()) as cloud:
        assert site.run("list").returncode == 0
        first, last = deploy("a")
        assert (SIMULATION in first, last) == (False, "CREATE_COMPLETE (on the local cloud, a simulation)")
        assert "OS_CLOUD does not choose a stack's cloud" in deploy("b", "--dry-run", OS_CLOUD="prod")[0]

        variables = openrc(f"{cloud.url}/identity", PASSWORD, OS_CACERT=str(authority.path))
        elsewhere = site.remote() | {"ORCHWEB_DATA_DIR": str(home), "ORCHWEB_SECRET_KEY": ""}
        refused = site.call("cloud", "add", "prod", **variables, **elsewhere)
        assert (refused.returncode, "may not call" in refused.stderr, cloud.seen) == (2, True, [])
        assert list(home.iterdir()) == []
        unasked = site.call("cloud", "add", "prod", **variables | {"OS_PASSWORD": ""})
        assert (unasked.returncode, "no terminal to ask at" in unasked.stderr) == (2, True)
        added = site.call("cloud", "add", "prod", **variables)
        assert (added.returncode, f"may call {cloud.host}." in added.stdout) == (0, True), added.stderr
        authority.path.unlink()

        assert "add `--cloud prod`" in deploy("b")[0]
        first, last = deploy("c", "--cloud", "prod")
        assert (SIMULATION in first, last) == (False, "CREATE_COMPLETE (on the cloud prod)")
        assert len(cloud.things["networks"]) == 1
        site.call("cloud", "default", "prod")
        first, last = deploy("a")
        assert (SIMULATION in first, last) == (True, "UPDATE_COMPLETE (on the local cloud, a simulation)")
        assert deploy("d", "--rehearse")[1] == "CREATE_COMPLETE (rehearsed on the local cloud, a simulation)"
        as_json = site.call("deploy", "e", "-t", tmp_path / "main.yaml", "--format", "json")
        assert yaml.safe_load(as_json.stdout)["status"] == "CREATE_COMPLETE"
        assert as_json.stderr.splitlines()[-1] == "CREATE_COMPLETE (on the cloud prod)"


@pytest.fixture
def heat(authority):
    replay = heat_support.Replay()
    replay.root = authority.secure(replay)
    replay.url, replay.token = f"{replay.root}/v1/admin", heat_support.TOKEN
    with serving(replay):
        yield replay


def test_inspect_asks_for_the_password_that_horizon_leaves_out(heat, home, authority, monkeypatch):
    auth = {"auth_url": f"{heat.root}/identity/v3", "username": "ann", "project_id": "admin"}
    save(home / "clouds.yaml", openstack={"auth": auth, "cacert": str(authority.path)})
    words = ("inspect", "--os-cloud", "openstack", heat.play("shop"))

    unasked = heat_support.orchweb(*words)
    assert (unasked.exit_code, "Set OS_PASSWORD" in unasked.stderr, heat.requests) == (2, True, [])

    monkeypatch.setattr("orchweb.cli.passwords.can_ask", lambda: True)
    asked = heat_support.orchweb(*words, stdin=f"{heat_support.PASSWORD}\n")
    assert asked.report.status == "CREATE_FAILED"
    assert heat_support.PASSWORD not in asked.output


def test_inspect_takes_an_openrc_after_orchweb_env_whatever_a_clouds_yaml_holds(
    heat, home, authority, monkeypatch
):
    (home / "clouds.yaml").write_text("[")
    variables = openrc(f"{heat.root}/identity/v3", heat_support.PASSWORD, OS_CACERT=str(authority.path))
    variables |= {"OS_AUTH_TYPE": "admin_token", "OS_TOKEN": "ours", "OS_ENDPOINT": f"{heat.root}/orchweb"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert heat_support.orchweb("inspect", heat.play("shop")).report.status == "CREATE_FAILED"
