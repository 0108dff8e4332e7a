import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import CloudError
from orchweb.heat.reasons.problems import problem_in
from orchweb.resources.cloud_types.refusals import hint_for
from tests.resources.infrastructure import cause, neutron, server
from tests.resources.support import ref
from tests.support import hot

REFUSALS = {
    "used up a quota": [
        "Quota exceeded for cores: Requested 8, but already used 16 of 20 cores",
        "Quota exceeded for resources: ['floatingip'].",
        "Quota exceeded, too many key pairs.",
        "Maximum number of ports exceeded",
        "VolumeLimitExceeded: Maximum number of volumes allowed (10) exceeded for quota 'volumes'.",
        "Requested volume or snapshot exceeds allowed gigabytes_fast-ssd quota. Requested 9G, quota is 5G",
        "Requested backup exceeds allowed Backup gigabytes quota.",
        "Quota has been met for resources: Load Balancer",
        "Project p is over a limit for [Resource servers is over limit of 1 due to current usage 1]",
    ],
    "No host": ['Went to status ERROR due to "Message: No valid\n host was found. , Code: 500"'],
    "No storage": ["No valid backend was found. No weighed backends available"],
    "The network has no free address": [
        "No more IP addresses available on network 1f.",
        "No more IP addresses available for subnet 1f.",
        "No fixed IP addresses available for network: 1f",
    ],
    "The external network has no free": ["Unable to find any IP address on external network 1f."],
    "Something else has that address": [
        "IP address 10.0.0.5 already allocated in subnet 1f",
        "Fixed IP address 10.0.0.5 is already in use on instance 1f.",
        "The VIP IP address is already in use: 1f",
    ],
    "its ports": ["Build of instance 1f aborted: Failed to allocate the network(s), not rescheduling."],
    "policy": [
        "Policy doesn't allow os_compute_api:servers:create:forced_host to be performed.",
        "(rule:create_network and rule:create_network:shared) is disallowed by policy",
        "Policy does not allow this request to be performed.",
    ],
}


@pytest.mark.parametrize(
    ("words", "expected"), [(words, hint) for hint, wordings in REFUSALS.items() for words in wordings]
)
def test_a_common_refusal_has_a_hint(words, expected):
    assert expected in hint_for(words)


@pytest.mark.parametrize(
    "words",
    ["Quota could not be found", "QoS policy gold could not be found.", "Port 1f is still in use.", ""],
)
def test_other_words_have_none(words):
    assert hint_for(words) is None


def test_a_refusal_that_heat_quotes_has_the_hint_too():
    words = 'Went to status ERROR due to "Message: No valid host was found. , Code: 500"'
    assert "smaller flavor" in problem_in(words, f"ResourceInError: resources.box: {words}").hint


@pytest.mark.slow
def test_a_full_subnet_is_explained_beside_the_clouds_words(stacks, cloud):
    ports = {name: neutron("Port", network=ref("net")) for name in ("first", "second")}
    network = {"net": neutron("Net"), "subnet": neutron("Subnet", network=ref("net"), cidr="10.9.0.0/30")}
    found = cause(stacks, stacks.create(hot(network | ports)))
    assert "No more IP addresses available" in found.message
    assert "allocation_pools" in found.hint


def test_a_server_that_no_host_fits_is_explained(stacks, cloud, monkeypatch):
    fault = {"status": "ERROR", "fault": {"message": "No valid host was found. "}}
    real = LocalCloud.get
    monkeypatch.setattr(
        LocalCloud,
        "get",
        lambda self, kind, *args, **kwargs: (
            (found := real(self, kind, *args, **kwargs)) and found | (fault if kind == "server" else {})
        ),
    )
    assert "smaller flavor" in cause(stacks, stacks.create(hot({"box": server()}))).hint


def test_a_refusal_by_policy_is_explained(stacks, cloud, monkeypatch):
    def refuse(*args, **kwargs):
        raise CloudError("rule:create_network is disallowed by policy")

    monkeypatch.setattr(LocalCloud, "create", refuse)
    assert "role" in cause(stacks, stacks.create(hot({"net": neutron("Net")}))).hint
