"""Records the answers that tests/heat replays: python -m tests.system.heat.record HEAT_URL"""

import json
import sys

from orchweb.heat.access import connect_as_user
from orchweb.heat.inspection import fetch
from tests.heat.support import RECORDINGS, STACKS
from tests.support import CASES
from tests.system.heat.support import RealHeat, RefusedError

TESTS = str(CASES.parent)
ELSEWHERE = "/home/ann/src"
"""The stacks are recorded as if deployed from another checkout than the one that inspects them."""


def save(name, data):
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace(TESTS, ELSEWHERE)
    (RECORDINGS / f"{name}.json").write_text(f"{text}\n")


def record(heat, client):
    def keep(label, name):
        save(label, fetch.read(client, name).to_json())

    slow = heat.create(STACKS / "slow", "--timeout", "1")
    keep("shop-in-progress", shop := heat.start_shop())
    keep("shop", heat.fail_shop(shop))
    keep("ledger", ledger := heat.build_ledger())
    save("ledger-templates", heat.templates(ledger))
    keep("scaled", heat.wait(heat.create(STACKS / "scaled")))
    keep("rolled-back", heat.wait(heat.create(STACKS / "refused-values", "--enable-rollback")))
    for case in ("core/output-missing-two-levels-down", "core/resource-reads-broken-output"):
        keep(case.partition("/")[2], heat.wait(heat.create(CASES / case)))
    keep("hidden-value-in-error", heat.wait(heat.create(CASES / "language/hidden-value-in-error")))
    keep("deleted", heat.delete(heat.wait(heat.create(STACKS / "ports-shown"))))
    refusals = {}
    for case in ("core/registry-target-misspelt", "language/registry-swap-mismatch"):
        try:
            heat.create(CASES / case)
        except RefusedError as refusal:
            refusals[case] = str(refusal)
    save("refusals", refusals)
    keep("slow", heat.wait(slow))


if __name__ == "__main__":
    import os

    os.environ |= {"OS_AUTH_TYPE": "none", "OS_ENDPOINT": sys.argv[1]}
    record(RealHeat(sys.argv[1]), connect_as_user(None))
