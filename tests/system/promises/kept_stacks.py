"""The stacks in the data directory that is kept of each release."""

from tests.support import hot, resource

PASSWORD = "made-up-heron-waltz"
HIDDEN = {
    "key_name": "made-up-otter-polka",
    "group": "made-up-finch-tango",
    "server": "made-up-stoat-rumba",
    "address": "10.0.0.213",
}
PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"


def _ref(name):
    return {"get_resource": name}


def _volume(name, depends_on=None, **more):
    return resource("OS::Cinder::Volume", depends_on, name=name, size=1, **more)


def _server(name, **more):
    return resource("OS::Nova::Server", name=name, image="debian", flavor="m1.tiny", **more)


def _failing(*after):
    return resource("TestResource", list(after), fail=True)


def replaced(*, changed):
    """Changed, it replaces a nested volume and server, and fails before the old ones are deleted."""
    network = {"port": _ref("port"), "floating_ip": _ref("ip")}
    inside = {
        "port": resource("OS::Neutron::Port", name="replaced-port", network="private"),
        "ip": resource("OS::Neutron::FloatingIP", floating_network="public"),
        "box": _server("replaced-box", networks=[network], user_data=f"changed: {changed}"),
        "disk": _volume("replaced-disk", **{"availability_zone": "nova"} if changed else {}),
        "link": resource("OS::Cinder::VolumeAttachment", instance_uuid=_ref("box"), volume_id=_ref("disk")),
    }
    child = hot(
        inside | ({"bad": _failing("link")} if changed else {}),
        {"address": {"get_attr": ["box", "first_address"]}},
    )
    main = hot({"site": resource("site.yaml")}, {"address": {"get_attr": ["site", "address"]}})
    return {"template": main, "files": {"site.yaml": child}}


def rolled_back(*, changed):
    changes = {"disk": _volume("rolled-back-disk", availability_zone="nova"), "bad": _failing("disk")}
    return {
        "template": hot(changes if changed else {"disk": _volume("rolled-back-disk")}),
        "disable_rollback": False,
    }


def groups(*removed):
    """With none removed, the numbered group still keeps out the members that it removed before."""
    numbered = resource(
        "ResourceGroup",
        count=3,
        resource_def=_volume("numbered-%index%"),
        removal_policies=[{"resource_list": list(removed)}],
    )
    scaled = resource("AutoScalingGroup", min_size=2, max_size=3, resource=_volume("scaled"))
    outputs = {name: {"get_attr": [name, "refs_map"]} for name in ("numbered", "scaled")}
    return {"template": hot({"numbered": numbered, "scaled": scaled}, outputs)}


_SECRETIVE = {
    "key": resource("OS::Nova::KeyPair", name={"get_param": "key_name"}, public_key=PUBLIC_KEY),
    "config": resource("SoftwareConfig", group={"get_param": "group"}, config="nothing"),
    "run": resource(
        "SoftwareDeployment",
        config=_ref("config"),
        server={"get_param": "server"},
        signal_transport="NO_SIGNAL",
    ),
    "port": resource(
        "OS::Neutron::Port",
        name="hidden-port",
        network="private",
        fixed_ips=[{"ip_address": {"get_param": "address"}}],
    ),
}
_NODE = hot(
    {"box": _server("waiting-box"), "word": resource("RandomString")},
    {"word": {"get_attr": ["word", "value"]}},
)

AT_REST = {
    "failed": [{"template": hot({"bad": _failing()})}],
    "replaced": [replaced(changed=False), replaced(changed=True)],
    "rolled-back": [rolled_back(changed=False), rolled_back(changed=True)],
    "groups": [groups(), groups("1")],
    "undeleted": [{"template": hot({"disk": _volume("undeleted-disk")})}],
    "saved": [{"template": hot({"saved_disk": _volume("saved-disk"), "saved_box": _server("saved-box")})}],
    "hidden": [
        {
            "template": hot(
                _SECRETIVE, parameters={name: {"type": "string", "hidden": True} for name in HIDDEN}
            ),
            "parameters": HIDDEN,
        }
    ],
}
"""The request that creates each, and then those that update it."""

RUNNING = {
    "waiting": {
        "template": hot(
            {
                "node": resource("node.yaml"),
                "handle": resource("WaitConditionHandle"),
                "wait": resource("WaitCondition", "node", handle=_ref("handle"), timeout=43200),
                "disk": _volume("waiting-disk", "wait"),
            },
            {"word": {"get_attr": ["node", "word"]}, "password": {"get_param": "password"}},
            parameters={"password": {"type": "string", "hidden": True}},
        ),
        "files": {"node.yaml": _NODE},
        "parameters": {"password": PASSWORD},
    },
    "killed": {
        "template": hot({"wait": resource("Delay", min_wait=0.9), "disk": _volume("killed-disk", "wait")})
    },
}
