"""Software configs and deployments."""

from uuid import uuid4

import pytest

from tests.api.support import AWAITING
from tests.support import eventually


def new_config(api, **fields):
    return api.call("POST", "/software_configs", fields)["software_config"]


def test_a_config_is_stored_listed_and_deleted(api, outsider):
    config = new_config(
        api, name="a", group="script", config="ls", inputs=[{"name": "x"}], outputs=[{"name": "y"}]
    )
    later, url = new_config(api, name="b"), f"/software_configs/{config['id']}"
    assert config["inputs"] == [{"name": "x", "type": "String"}]
    assert config["outputs"] == [{"name": "y", "type": "String", "error_output": False}]
    assert api.get(url) == {"software_config": config}
    summary = {key: config[key] for key in ("id", "name", "group", "creation_time")}
    assert api.get("/software_configs", marker=later["id"])["software_configs"] == [summary]
    outsider.refused("DELETE", url, expect=404)
    outsider.refused(
        "POST", "/software_deployments", {"config_id": config["id"], "server_id": "s"}, expect=404
    )
    api.call("DELETE", url, expect=204)
    api.refused("GET", url, expect=404)


def test_a_deployment_is_stored_changed_and_deleted(api, outsider):
    config = new_config(api, name="a", config="ls")
    fields = {"config_id": config["id"], "server_id": "s", "action": "CREATE", "status": "IN_PROGRESS"}
    made = api.call("POST", "/software_deployments", fields)["software_deployment"]
    url = f"/software_deployments/{made['id']}"
    assert made.items() >= fields.items()
    assert api.get("/software_deployments", server_id="s")["software_deployments"] == [made]
    assert api.get("/software_deployments", server_id="t")["software_deployments"] == []
    assert api.get("/software_deployments/metadata/s") == {"metadata": [config]}
    assert outsider.get("/software_deployments/metadata/s") == {"metadata": []}
    outsider.refused("GET", url, expect=404)
    changed = api.call("PUT", url, {"status": "COMPLETE", "output_values": {"a": 1}})
    assert changed == api.get(url)
    assert changed["software_deployment"].items() >= {"action": "CREATE", "status": "COMPLETE"}.items()
    api.refused("PUT", url, {"config_id": str(uuid4())}, expect=404)
    assert "referenced" in api.refused("DELETE", f"/software_configs/{config['id']}")
    api.call("DELETE", url, expect=204)
    api.refused("GET", url, expect=404)


@pytest.mark.parametrize(
    ("method", "body", "expect", "status"),
    [
        ("PUT", {"status": "COMPLETE"}, 200, "CREATE_COMPLETE"),
        ("PUT", {"status": "FAILED", "status_reason": "no"}, 200, "CREATE_FAILED"),
        ("DELETE", None, 204, "CREATE_FAILED"),
    ],
)
def test_a_waiting_resource_follows_a_change_to_its_deployment(api, method, body, expect, status):
    stack = api.start(AWAITING)
    [deployment] = eventually(lambda: api.get("/software_deployments")["software_deployments"])
    api.call(method, f"/software_deployments/{deployment['id']}", body, expect=expect)
    assert api.show(api.wait(stack))["stack_status"] == status
    api.change("DELETE", stack, expect=204)
    assert api.get("/software_configs")["software_configs"] == []
