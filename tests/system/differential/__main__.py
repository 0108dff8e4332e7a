import argparse
import json
import os
import sys
from collections import Counter, defaultdict
from random import Random

from tests.system.differential.cases import CRASHED, REFUSED, UNKNOWN, Request
from tests.system.differential.engines import Heat, ask_orchweb
from tests.system.differential.expressions import expression_cases
from tests.system.differential.parameters import parameter_cases

BATCH = 60


def batches(cases, ours):
    """A case that we refuse goes alone, since Heat is likely to refuse the stack that holds it."""
    alike = defaultdict(list)
    for case in cases:
        alike[case.name if ours[case.name][0] == REFUSED else (case.group, case.version)].append(case)
    return [group[start : start + BATCH] for group in alike.values() for start in range(0, len(group), BATCH)]


def verdict(ours, theirs):
    if ours == theirs:
        return f"agree: {ours.split()[0]}" if ours.startswith("value") else f"agree: {ours}"
    if ours == UNKNOWN and theirs.startswith("value"):
        return "excluded: validation leaves the value unknown"
    # An internal error tells nothing of what Heat meant to do, so either answer is fine.
    return "excluded: Heat crashed" if theirs == CRASHED else "DISAGREE"


def show(case, ours, theirs):
    print(f"\n{case.name}: {json.dumps(Request.of([case]).template['outputs'][case.name])} in {case.version}")
    for entries in (*case.sections.values(), case.given):
        for name in filter(lambda name: name.startswith(case.name), entries):
            print(
                f"  {name}: {json.dumps(entries[name])} {' '.join(case.files) if name == case.name else ''}"
            )
    print(f"  orchweb: {ours[0]}  {ours[1]}\n  Heat:    {theirs[0]}  {theirs[1][:300]}")


def main():
    parser = argparse.ArgumentParser(description="Compare orchweb with the Heat at $HEAT_URL.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--expressions", type=int, default=3000, help="how many to generate")
    parser.add_argument("--no-parameters", action="store_true", help="compare expressions only")
    options = parser.parse_args()
    if not (url := os.environ.get("HEAT_URL")):
        parser.error("Set HEAT_URL to the endpoint of a Heat that needs no token.")
    cases = list(expression_cases(Random(options.seed), options.expressions))
    if not options.no_parameters:
        cases += parameter_cases(Random(options.seed))
    ours, theirs = {case.name: ask_orchweb(case) for case in cases}, {}
    heat = Heat(url)
    for batch in batches(cases, ours):  # In turn, because Heat's yaql is not safe across threads.
        theirs |= heat.ask(batch)
    tallies = defaultdict(Counter)
    for case in cases:
        found = verdict(ours[case.name][0], theirs[case.name][0])
        tallies[case.group][found] += 1
        if found == "DISAGREE":
            show(case, ours[case.name], theirs[case.name])
    print()
    for group, tally in tallies.items():
        print(
            f"{group}: {tally.total()} cases",
            *(f"{count:6} {key}" for key, count in sorted(tally.items())),
            sep="\n",
        )
    return any(tally["DISAGREE"] for tally in tallies.values())


if __name__ == "__main__":
    sys.exit(main())
