import json
import shutil

import yaml

from orchweb.heat.inspection.reading import Reading
from tests.heat.support import STACKS, checkout_of, orchweb
from tests.support import hot


def edited(folder, *edits, stack="ledger"):
    """A checkout in `folder`. Each edit is a file, a text in it, and what replaces that."""
    if not (folder / "main.yaml").exists():
        shutil.copytree(STACKS / stack, folder, dirs_exist_ok=True)
    for name, old, new in edits:
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new, 1))
    return folder


def plan(name, folder, *words, form="json"):
    """The result has the `changes` by their addresses, without what is kept."""
    result = orchweb("plan", "--heat-stack", name, *checkout_of(folder), *words, form=form)
    listed = json.loads(result.stdout)["changes"] if result.report else ()
    result.changes = {change["resource"]: change for change in listed if change["change"] != "keep"}
    return result


def told(result):
    """What becomes of each resource that holds no others, with a ? where that is not certain."""
    return {
        address: change["change"] + "?" * (not change["certain"])
        for address, change in result.changes.items()
        if not any(other.startswith(f"{address}.") for other in result.changes)
    }


def judged(plan_result, before, after):
    """Each resource to which a Heat has done more than the plan said. The others are its listings."""
    allowed = {"add": {"add"}, "update": {"update"}, "replace": {"update", "replace"}}
    allowed["delete"] = {"update", "delete"}
    done = dict.fromkeys(before.keys() - after.keys(), "delete")
    for address, body in after.items():
        old = before.get(address)
        if old is None or old["physical_resource_id"] != body["physical_resource_id"]:
            done[address] = "replace" if old else "add"
        elif old["updated_time"] != body["updated_time"] and not any(
            link["rel"] == "nested" for link in body["links"]
        ):
            done[address] = "update"
    planned = {address: allowed[change["change"]] for address, change in plan_result.changes.items()}
    return {address: action for address, action in done.items() if action not in planned.get(address, ())}


def by_address(resources):
    """A Heat's listing of resources at every depth."""
    links = [
        ({link["rel"]: link["href"].rpartition("/")[2] for link in body["links"]}, body) for body in resources
    ]
    owners = {ids["nested"]: (ids, body) for ids, body in links if "nested" in ids}

    def address(ids, body):
        owner = owners.get(ids["stack"])
        return (f"{address(*owner)}." if owner else "") + body["resource_name"]

    return {address(ids, body): body for ids, body in links}


def reading_of(resources, inside=None, **sections):
    """What a Heat says of a complete stack. Each id is the name, and `inside` has the members of groups."""

    def listed(stack, name, resource_type):
        links = [{"rel": "stack", "href": f"/stacks/{stack}/{stack}"}]
        links += [{"rel": "nested", "href": f"/stacks/{name}/{name}"}] if name in (inside or ()) else []
        named = {"resource_name": name, "physical_resource_id": name, "resource_type": resource_type}
        return named | {"resource_status": "CREATE_COMPLETE", "links": links}

    bodies = [listed("it", name, definition["type"]) for name, definition in resources.items()]
    for group, names in (inside or {}).items():
        bodies += (listed(group, name, resources[group]["properties"]["resource"]["type"]) for name in names)
    stack = {"id": "it", "stack_name": "it", "stack_status": "CREATE_COMPLETE", "parameters": {}}
    template = yaml.safe_load(hot(resources, **sections))
    return Reading("", stack, template, environment={"parameters": {}}, resources=bodies)
