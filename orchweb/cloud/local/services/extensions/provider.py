"""The `provider:` fields of a network. Any physical network is taken to exist."""

from orchweb.cloud.local import kinds
from orchweb.cloud.local.ledger import Records
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

_TYPE, _WIRE, _ID = (f"provider:{key}" for key in ("network_type", "physical_network", "segmentation_id"))
_HIGHEST_ID = {"vlan": 4094, "vxlan": 2**24 - 1, "geneve": 2**24 - 1, "gre": 2**32 - 1}


def check(records: Records, network: CloudObject) -> None:
    if not (network_type := network.get(_TYPE)):
        return
    wire, number = network.get(_WIRE), network.get(_ID)
    if not wire and (network_type == "flat" or (network_type == "vlan" and number is not None)):
        raise CloudError(f"This {network_type} network_type needs a physical network.")
    if number is not None:
        highest = _HIGHEST_ID.get(network_type, 0)
        if not (str(number).isdecimal() and len(str(number)) < 20 and 1 <= int(number) <= highest):
            raise CloudError(f"The segmentation_id {number} is not a number from 1 to {highest}.")
        network[_ID] = int(number)
    if network_type == "flat" or number is not None:
        same = {key: network[key] for key in (_TYPE, _WIRE, _ID) if key in network}
        if any(other["id"] != network["id"] for other in records.objects(kinds.NETWORK, **same)):
            taken = f"physical network {wire}" if number is None else f"segmentation_id {number}"
            raise ConflictError(f"The {taken} is in use by another network.")


def check_change(records: Records, network: CloudObject, fields: Fields) -> CloudObject:
    """Return the network as it is to be."""
    if any(fields.get(key, network.get(key)) != network.get(key) for key in (_TYPE, _WIRE)):
        raise CloudError("The cloud does not support updating a network's type or physical network.")
    check(records, changed := network | dict(fields))
    return changed
