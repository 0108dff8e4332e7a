"""A hidden value, wherever a template uses it, reaches no column in the clear, and no reader."""

from uuid import uuid4

import pytest
from django.apps import apps

from orchweb.accounts.models import Role
from orchweb.hot.values import MASK
from orchweb.stacks import operations
from orchweb.stacks.agent_metadata import configs_for
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.fields import EncryptedField, EncryptedIdField
from tests.api.support import Api, links
from tests.cloud import kinds
from tests.support import eventually, hot, resource, stored_bytes

HIDDEN = {"get_param": "hidden"}
PARAMETERS = {"hidden": {"type": "string", "hidden": True}}
CONFIG = {"config": resource("SoftwareConfig", group="script", config="true")}
PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
SERVER = {"image": "debian", "flavor": "m1.tiny"}
INNER = hot(
    {"echo": resource("Value", value={"get_param": "word"})},
    {"OS::stack_id": {"get_param": "word"}},
    parameters={"word": {"type": "string"}},
)


def spliced(text):
    return {"str_replace": {"template": text, "params": {"HIDDEN": HIDDEN}}}


def keyed(entries):
    return {"map_replace": [entries, {"keys": {"a": HIDDEN}}]}


def deployed(kind="SoftwareDeployment", **properties):
    usual = {"config": {"get_resource": "config"}, "signal_transport": "NO_SIGNAL"}
    return CONFIG | {"it": resource(kind, **usual | properties)}


USES = {
    "type of a group's members": resource("ResourceGroup", resource_def={"type": HIDDEN}),
    "type in a chain": resource("ResourceChain", resources=[HIDDEN]),
    "type in a scaling group": resource(
        "AutoScalingGroup", min_size=1, max_size=1, resource={"type": HIDDEN}
    ),
    "member to remove": resource(
        "ResourceGroup",
        resource_def={"type": "OS::Heat::None"},
        removal_policies=[{"resource_list": [HIDDEN]}],
    ),
    "external id": resource("TestResource") | {"external_id": HIDDEN},
    "id of a nested stack": resource("inner.yaml", word=HIDDEN),
    "key of a map": resource("Value", value={"map_replace": [{"a": 1}, {"keys": {"a": HIDDEN}}]}),
    "part of a remote stack's template": resource(
        "Stack",
        template=spliced(hot({"r": resource("Value", value="HIDDEN")}, description="With HIDDEN in it")),
    ),
    "name of a key pair": resource("OS::Nova::KeyPair", name=HIDDEN, public_key=PUBLIC_KEY),
    "name of a server": resource("OS::Nova::Server", name=HIDDEN, **SERVER),
    "name of a deployed server": resource("DeployedServer", name=HIDDEN),
    "name of a network": resource("OS::Neutron::Net", name=HIDDEN, tags=[HIDDEN]),
    "name of a volume": resource("OS::Cinder::Volume", size=1, name=HIDDEN, description=HIDDEN),
    "group of a config": deployed(server="s") | {"config": resource("SoftwareConfig", group=HIDDEN)},
    "name of a member": deployed("SoftwareDeploymentGroup", servers=keyed({"a": "s"})),
    "name of a member that is waited for": deployed(
        "SoftwareDeploymentGroup", servers=keyed({"a": "s"}), signal_transport="CFN_SIGNAL"
    ),
    "name of a remote stack's resource": resource(
        "Stack", template=spliced(hot({"HIDDEN": resource("TestResource", fail=True)}))
    ),
    "name of a remote stack's output": resource("Stack", template=spliced(hot({}, {"HIDDEN": 1}))),
    "name of a remote stack's parameter": resource(
        "Stack", template=spliced(hot(parameters={"HIDDEN": {"type": "json", "default": {}}}))
    ),
    "type in a remote stack": resource("Stack", template=spliced(hot({"r": {"type": "HIDDEN"}}))),
    "device of a port": resource("OS::Neutron::Port", network="private", device_id=HIDDEN),
    "input of a config": resource("SoftwareConfig", inputs=[{"name": HIDDEN, "default": HIDDEN}]),
    "name of a deployment": deployed(server="s", name=HIDDEN),
    "server that is waited for": deployed(server=HIDDEN, signal_transport="CFN_SIGNAL"),
    "missing config": deployed(server="s", config=HIDDEN),
    "handle of a wait condition": resource("WaitCondition", handle=HIDDEN, timeout=1),
}


def columns_holding(secret):
    """Those of any table that are stored in the clear."""
    return [
        f"{model.__name__}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.get_internal_type() in ("CharField", "TextField", "JSONField")
        and not isinstance(field, EncryptedField | EncryptedIdField)
        and model.objects.filter(**{f"{field.name}__icontains": secret}).exists()
    ]


def answers_holding(secret, reader):
    urls = ["/stacks/detail?show_nested=true", "/software_deployments", "/software_configs"]
    urls += [
        f"/software_configs/{listed['id']}" for listed in reader.get("/software_configs")["software_configs"]
    ]
    parts = [
        "template",
        "environment",
        "files",
        "export",
        "diagnosis",
        "graph",
        "events",
        "resources?with_detail=true",
    ]
    for stack in reader.get("/stacks", show_nested=True)["stacks"]:
        urls += [f"{links(stack)['self']}/{part}" for part in parts]
    return sorted({url.rpartition("/")[2] for url in urls if secret in reader.send("GET", url).text})


@pytest.mark.parametrize("use", USES)
def test_a_hidden_value_stays_hidden_as_the(use, stacks, join):
    secret = f"hush-{uuid4().hex[:12]}"
    resources = {"it": USES[use]} if "type" in USES[use] else USES[use]
    outputs = {"id": {"get_resource": "it"}, "all": {"get_attr": ["it"]}}
    stack = stacks.start(
        hot(resources, outputs, parameters=PARAMETERS),
        {"inner.yaml": INNER},
        env={"resource_registry": {secret: "OS::Heat::RandomString"}} if use.startswith("type") else None,
        parameters={"hidden": secret},
    )
    if use.endswith("waited for"):
        eventually(stack.all_resources.exclude(waiting_for="").exists)
    else:
        stacks.wait(stack)
    reader = Api(join(stacks.member.project, Role.READER))
    assert (columns_holding(secret), answers_holding(secret, reader)) == ([], [])
    assert secret.encode() not in stored_bytes()


def test_a_resource_whose_id_is_hidden_is_still_found_and_deleted(stacks):
    name = f"hush-{uuid4().hex[:12]}"
    main = hot({"it": USES["name of a key pair"]}, {"id": {"get_resource": "it"}}, parameters=PARAMETERS)
    stack = stacks.update(stacks.create(main, parameters={"hidden": name}), main, parameters={"hidden": name})
    cloud = local_cloud(stacks.member.project_id)
    assert stacks.outputs(stack) == {"id": name}
    assert cloud.get(kinds.KEY_PAIR, name)
    stacks.do("delete", stack)
    assert cloud.get(kinds.KEY_PAIR, name) is None


def test_a_hidden_address_is_in_no_file_and_is_still_taken(stacks):
    port = resource("OS::Neutron::Port", network="private", fixed_ips=[{"ip_address": HIDDEN}])
    main, given = hot({"it": port}, parameters=PARAMETERS), {"hidden": "10.0.0.213"}
    assert stacks.create(main, parameters=given).state == "CREATE_COMPLETE"
    assert "****** is already allocated" in stacks.create(main, parameters=given).reason
    assert b"10.0.0.213" not in stored_bytes()


@pytest.mark.parametrize("name", [f"hush-{uuid4().hex[:12]}", str(uuid4())], ids=["name", "id"])
def test_what_a_rehearsal_assumes_by_a_hidden_name_is_in_no_file(stacks, name):
    resources = {
        "port": resource("OS::Neutron::Port", network=HIDDEN),
        "router": resource("OS::Neutron::Router"),
        "link": resource("OS::Neutron::RouterInterface", router={"get_resource": "router"}, subnet=HIDDEN),
    }
    main, options = hot(resources, parameters=PARAMETERS), operations.Options(rehearse=True)
    stack = stacks.create(main, parameters={"hidden": name}, options=options)
    assert stack.state == "CREATE_COMPLETE"
    assert stacks.ids(stack)["link"] == MASK
    assert name.encode() not in stored_bytes()
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_a_server_gets_its_hidden_groups_in_the_order_of_their_hidden_names(stacks):
    def job(name):
        return deployed(server=HIDDEN, name=spliced(name))["it"]

    resources = {"config": resource("SoftwareConfig", group=HIDDEN), "a": job("zHIDDEN"), "b": job("aHIDDEN")}
    stacks.create(hot(resources, parameters=PARAMETERS), parameters={"hidden": "marmot"})
    sent = Api(stacks.member).get("/software_deployments/metadata/marmot")["metadata"]
    assert [(item["name"], item["group"]) for item in sent] == [("amarmot", "marmot"), ("zmarmot", "marmot")]
    assert configs_for(stacks.member.project_id, "another") == []


GROUP_OF_HIDDEN_SERVERS = hot(
    deployed("SoftwareDeploymentGroup", servers=HIDDEN),
    {"codes": {"get_attr": ["it", "deploy_status_codes"]}},
    parameters={"hidden": {"type": "json", "hidden": True}},
)


def test_members_with_hidden_names_keep_their_aliases_through_an_update(stacks):
    stack = stacks.create(GROUP_OF_HIDDEN_SERVERS, parameters={"hidden": {"ash": "s1", "elm": "s2"}})
    before = stacks.ids(stack)
    stacks.update(stack, GROUP_OF_HIDDEN_SERVERS, parameters={"hidden": {"oak": "s3", "elm": "s2"}})
    assert stacks.ids(stack).keys() == {"config", "it", "it.hidden-1", "it.hidden-2"}
    assert stacks.ids(stack)["it.hidden-1"] == before["it.hidden-1"]
    assert stacks.outputs(stack)["codes"].keys() == {"oak", "elm"}


def test_members_with_hidden_names_are_exported_and_adopted_by_those_names(stacks):
    stack = stacks.create(GROUP_OF_HIDDEN_SERVERS, parameters={"hidden": {"ash": "s1", "elm": "s2"}})
    stacks.update(stack, GROUP_OF_HIDDEN_SERVERS, parameters={"hidden": {"elm": "s2"}})
    deployment, api = stacks.ids(stack)["it.hidden-1"], Api(stacks.member)
    exported = api.call("DELETE", f"/stacks/{stack.name}/{stack.pk}/abandon")
    assert list(exported["resources"]["it"]["resources"]) == ["elm"]
    adopted = api.create(GROUP_OF_HIDDEN_SERVERS, adopt_stack_data=exported)
    assert api.resources(adopted, nested_depth=1)["hidden-0"]["physical_resource_id"] == deployment


def test_a_remote_stack_follows_references_to_its_hidden_names(stacks):
    inner = hot(
        {
            "r-HIDDEN": resource("Value", value={"get_param": "p-HIDDEN"}),
            "next": resource("Value", ["r-HIDDEN"], value={"get_attr": ["r-HIDDEN", "value"]}),
        },
        {"o-HIDDEN": {"get_attr": ["next", "value"]}},
        parameters={"p-HIDDEN": {"type": "number"}},
    )
    remote = resource("Stack", template=spliced(inner), parameters={"p-marmot": 7})
    main = hot({"it": remote}, {"all": {"get_attr": ["it", "outputs"]}}, parameters=PARAMETERS)
    stack = stacks.create(main, parameters={"hidden": "marmot"})
    assert stacks.outputs(stack) == {"all": {"o-marmot": 7}}
    assert stacks.ids(stack).keys() == {"it", "it.hidden-1", "it.next"}


def test_a_reader_gets_no_content_of_a_config_or_deployment_that_no_stack_made(member, join):
    api, reader = Api(member), Api(join(member.project, Role.READER))
    config = api.call("POST", "/software_configs", {"name": "n", "config": "pw=hush"})["software_config"]
    fields = {"config_id": config["id"], "server_id": "s", "input_values": {"pw": "hush"}}
    api.call("POST", "/software_deployments", fields)
    urls = [f"/software_configs/{config['id']}", "/software_deployments", "/software_deployments/metadata/s"]
    assert [url for url in urls if "hush" in str(api.get(url))] == urls
    assert [url for url in urls if "hush" in str(reader.get(url))] == []
    assert reader.get(urls[0])["software_config"]["name"] == "n"
