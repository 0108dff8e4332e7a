from tests.cloud import kinds

OPEN_TO_ALL = {
    "direction": "ingress",
    "ethertype": "IPv4",
    "protocol": "tcp",
    "remote_ip_prefix": "0.0.0.0/0",
}


def open_port(cloud, group_id, number=22):
    ports = dict.fromkeys(("port_range_min", "port_range_max"), number)
    return cloud.create(kinds.SECURITY_GROUP_RULE, OPEN_TO_ALL | ports | {"security_group_id": group_id}, "")


def told(stacks, stack):
    return [diagnostic.message for diagnostic in stacks.report(stack).diagnostics]


def checked(stacks, stack):
    return told(stacks, stacks.do("check", stack))
