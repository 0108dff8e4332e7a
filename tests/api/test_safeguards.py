from tests.resources.infrastructure import volume
from tests.support import hot

DISK = hot({"disk": volume()})


def test_protection_is_shown_to_all_and_binds_heats_routes(api, reader):
    stack = api.create(DISK)
    assert "resources" in api.refused("POST", f"{stack}/protect", {"addresses": ["disk"]})
    api.call("POST", f"{stack}/protect", {"resources": ["disk"]})
    assert reader.get(f"{stack}/protection") == {"protection": {"whole_stack": False, "resources": ["disk"]}}
    assert "disk is protected" in api.refused("PUT", stack, {"template": hot()}, expect=409)
    assert "is protected" in api.refused("DELETE", stack, expect=409)
    api.call("POST", f"{stack}/unprotect", {})
    assert api.change("PUT", stack, body={"template": hot()})["stack_status"] == "UPDATE_COMPLETE"


def test_a_confirmation_holds_for_its_own_plan_alone(api, reader):
    stack = api.create(DISK)
    digest = api.get(f"{stack}/plan", operation="delete")["digest"]
    reader.refused("GET", f"{stack}/plan", operation="delete", expect=403)
    api.change("PUT", stack, body={"template": hot({"disk": volume(), "more": volume()})})
    plan = api.call("DELETE", stack, confirmed=digest, expect=409)["plan"]
    assert [(change["resource"], change["holds_data"]) for change in plan["changes"]] == [
        ("disk", True),
        ("more", True),
    ]
    api.call("DELETE", stack, confirmed=plan["digest"], expect=204)
