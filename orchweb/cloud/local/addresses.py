"""Handing out addresses.

Each network of a project has a block 10.N.0.0/16, filled one /24 after another. Block 0 is `private`.
"""

from itertools import count

from orchweb.cloud.local.ledger import Records
from orchweb.cloud.protocol import CloudError

DEFAULT_NETWORK = "private"
BLOCKS = 256
_HOSTS = range(2, 255)  # .1 is the gateway.
SLOTS = 256 * len(_HOSTS)

_LOWEST_FREE_SLOT = """
SELECT candidate FROM (
    SELECT 0 AS candidate UNION ALL SELECT slot + 1 FROM addresses WHERE project = :project AND block = :block
)
WHERE NOT EXISTS (SELECT 1 FROM addresses WHERE project = :project AND block = :block AND slot = candidate)
ORDER BY candidate LIMIT 1
"""


def allocate(records: Records, network: str, owner: str) -> str:
    """Give `owner` the lowest free address of a network."""
    block = 0 if network == DEFAULT_NETWORK else _block_of(records, network)
    (slot,) = records.db.execute(_LOWEST_FREE_SLOT, {"project": records.project, "block": block}).fetchone()
    if slot >= SLOTS:
        raise CloudError(f"No more IP addresses available on network {network}.")
    row = (records.project, network, block, slot, owner)
    records.db.execute("INSERT INTO addresses VALUES (?, ?, ?, ?, ?)", row)
    subnet, host = divmod(slot, len(_HOSTS))
    return f"10.{block}.{subnet}.{_HOSTS[host]}"


def _block_of(records: Records, network: str) -> int:
    query = "SELECT DISTINCT network, block FROM addresses WHERE project = ?"
    blocks: dict[str, int] = dict(records.db.execute(query, (records.project,)))
    if network in blocks:
        return blocks[network]
    block = next(number for number in count(1) if number not in blocks.values())
    if block >= BLOCKS:
        raise CloudError(f"No address range is left for network {network}: {BLOCKS} networks are in use.")
    return block
