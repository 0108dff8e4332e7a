from tests.cloud import kinds
from tests.resources.infrastructure import BALANCER, octavia
from tests.resources.support import ref
from tests.support import hot


def test_policies_get_their_positions_in_whatever_order_they_are_written(stacks, cloud):
    def ordered(*names):
        policies = {
            name: octavia("L7Policy", listener=ref("listener"), action="REJECT", name=name, position=position)
            for position, name in reversed(list(enumerate(names, 1)))
        }
        return hot({name: BALANCER[name] for name in ("lb", "listener")} | policies)

    def order():
        return [
            found["name"]
            for found in sorted(cloud.objects(kinds.L7_POLICY), key=lambda found: found["position"])
        ]

    stack = stacks.create(ordered(*"abcd"))
    assert order() == list("abcd")
    stacks.update(stack, ordered(*"dbca"))
    assert order() == list("dbca")
