import re

import pytest

from orchweb.graph.folding import fold
from orchweb.graph.icons import ICONS, fact_of, family_of
from orchweb.graph.svg import document
from orchweb.hot.values import MASK, NOT_YET, Secret
from orchweb.resources.catalogue import built_in, find_type, stand_ins
from orchweb.resources.families import Family
from orchweb.stacks.graph import graph_of
from tests.support import hot


def test_each_family_has_its_own_icon():
    assert len({ICONS[family] for family in Family}) == len(Family)


def test_every_type_that_does_something_has_a_family():
    types = built_in() | stand_ins()
    plain = {name for name, found in types.items() if family_of(found) is Family.OTHER}
    assert plain == {"OS::Heat::None", "OS::Heat::TestResource", "OS::Heat::HARestarter"}


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("AWS::EC2::Instance", Family.SERVER),
        ("AWS::EC2::VolumeAttachment", Family.LINK),
        ("OS::Trove::Instance", Family.DATABASE),
        ("OS::Neutron::LBaaS::Pool", Family.BALANCER),
    ],
)
def test_a_stand_in_takes_its_family_from_its_name(name, family):
    assert family_of(find_type(name)) is family


def test_a_headline_names_only_what_its_type_has():
    for name, found in built_in().items():
        if found.headlines and "Aodh" not in name:  # The alarms share their forms.
            fields = set(re.findall(r"\{(\w+)", "".join(found.headlines)))
            assert fields <= {*found.attributes, *found.properties}, name


@pytest.mark.parametrize(
    ("attributes", "properties", "fact"),
    [
        ({"first_address": "10.0.0.5"}, {"flavor": "tiny"}, "tiny · 10.0.0.5"),
        ({"first_address": ""}, {"flavor": "tiny"}, "tiny"),
        ({}, {"flavor": NOT_YET}, ""),
        ({"flavor": "tiny"}, {"flavor": Secret("tiny")}, MASK),
        (None, {"flavor": ["odd"]}, ""),
    ],
)
def test_a_fact_is_the_first_form_that_can_be_filled(attributes, properties, fact):
    assert fact_of(find_type("OS::Nova::Server"), attributes, properties, str) == fact


def test_stored_facts_are_drawn_and_hidden_ones_masked(stacks):
    def subnet(cidr):
        return {
            "type": "OS::Neutron::Subnet",
            "properties": {"network": {"get_resource": "net"}, "cidr": cidr},
        }

    resources = {
        "net": {"type": "OS::Neutron::Net"},
        "plain": subnet("10.1.0.0/24"),
        "hidden": subnet({"get_param": "cidr"}),
        "disk": {"type": "OS::Cinder::Volume", "properties": {"size": 20}},
    }
    parameters = {"cidr": {"type": "string", "hidden": True, "default": "10.77.0.0/24"}}
    shown = fold(graph_of(stacks.create(hot(resources, parameters=parameters))))
    facts = {child.node.name: child.node.fact for child in shown.children}
    assert facts == {"net": "", "plain": "10.1.0.0/24", "hidden": MASK, "disk": "20 GiB"}
    assert "10.1.0.0/24" in document(shown)
    assert "10.77" not in document(shown)
