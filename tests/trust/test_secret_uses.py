"""A hidden value, wherever a template uses it, reaches no column in the clear, and no reader."""

from uuid import uuid4

import pytest
from django.apps import apps

from orchweb.accounts.models import Role
from orchweb.cloud.protocol import Kind
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.fields import EncryptedField
from tests.api.support import Api, links
from tests.support import eventually, hot, resource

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
    "input of a config": resource("SoftwareConfig", inputs=[{"name": HIDDEN, "default": HIDDEN}]),
    "name of a deployment": deployed(server="s", name=HIDDEN),
    "server that is waited for": deployed(server=HIDDEN, signal_transport="CFN_SIGNAL"),
    "missing config": deployed(server="s", config=HIDDEN),
    "handle of a wait condition": resource("WaitCondition", handle=HIDDEN, timeout=1),
}
LOOKED_UP_BY = {"server that is waited for": ["SoftwareDeployment.server_id"]}
"""The exception that docs/security.md states."""


def columns_holding(secret):
    """Those of any table that are stored in the clear."""
    return [
        f"{model.__name__}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.get_internal_type() in ("CharField", "TextField", "JSONField")
        and not isinstance(field, EncryptedField)
        and model.objects.filter(**{f"{field.name}__icontains": secret}).exists()
    ]


def answers_holding(secret, reader):
    urls = ["/stacks/detail?show_nested=true", "/software_deployments", "/software_configs"]
    urls += [f"/software_configs/{one['id']}" for one in reader.get("/software_configs")["software_configs"]]
    parts = [
        "template",
        "environment",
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
    assert (columns_holding(secret), answers_holding(secret, reader)) == (LOOKED_UP_BY.get(use, []), [])


def test_a_resource_whose_id_is_hidden_is_still_found_and_deleted(stacks):
    name = f"hush-{uuid4().hex[:12]}"
    main = hot({"it": USES["name of a key pair"]}, {"id": {"get_resource": "it"}}, parameters=PARAMETERS)
    stack = stacks.update(stacks.create(main, parameters={"hidden": name}), main, parameters={"hidden": name})
    cloud = local_cloud(stacks.member.project_id)
    assert stacks.outputs(stack) == {"id": name}
    assert cloud.get(Kind.KEY_PAIR, name)
    stacks.do("delete", stack)
    assert cloud.get(Kind.KEY_PAIR, name) is None
