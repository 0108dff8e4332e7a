"""Deploys the same templates by Heat, by orchweb on that cloud and by orchweb on the local cloud."""

import argparse
import json
import os
import signal
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from tests.cloud.openstack.support import HOSTS, REAL
from tests.system.judge import cases
from tests.system.judge.court import RECORDS, WAYS, Court
from tests.system.judge.engines import COMPLETE
from tests.system.judge.facts import Disagreement, disagreements, facts_of

_SIDES = {"heat": ("Heat", "orchweb"), "local": ("cloud", "local"), "case": ("the case", "all three")}
_WIDTH = 240


def options_given():
    parser = argparse.ArgumentParser(prog="make judge", description=__doc__)
    parser.add_argument("names", nargs="*", help="trials, such as neutron, neutron/port or '*/bad-*'")
    parser.add_argument("--sample", action="store_true", help="only the cases that CI runs")
    parser.add_argument("--good", action="store_true", help="leave out the trials of bad values")
    parser.add_argument("--outside", type=Path, help="a folder or a manifest of templates, for the cases")
    parser.add_argument("--explained", type=Path, help="a file of further explanations")
    parser.add_argument("--reuse", action="append", choices=WAYS, default=[], help=f"from {RECORDS}")
    parser.add_argument("--jobs", type=int, default=3, help="how many trials to play at once")
    parser.add_argument("--verbose", "-v", action="store_true", help="also show what is agreed or explained")
    options = parser.parse_args()
    if not REAL:
        parser.error("Set TEST_CLOUDS_YAML to the clouds.yaml of `.ci/peers/openstack up heat`.")
    return options


def outside_trials(path, names, tally):
    from tests.system.judge.outside import entries_at, trial_of

    for name, *rest in entries_at(path.resolve()):
        if not names or any(cases.selects(pattern, f"outside/{name}") for pattern in names):
            if isinstance(trial := trial_of(name, *rest), str):
                print(f"outside/{name}: skipped, since {trial}")
                tally["skipped"] += 1
            else:
                yield trial


def judged(trial, played):
    heat, cloud, local = (facts_of(played[way], trial) for way in WAYS)
    yield from disagreements("heat", heat, cloud)
    yield from disagreements("local", cloud, local)
    for step in trial.steps:
        outcomes = {facts[step.name]["verdict"] == COMPLETE for facts in (heat, cloud) if step.name in facts}
        if step.is_good is not None and outcomes == {not step.is_good}:
            meant = COMPLETE if step.is_good else f"not {COMPLETE}"
            yield Disagreement("case", f"{step.name}/verdict", meant, "the opposite")


def show(trial, played, unexplained, explained):
    print(f"{trial.name}: {'DISAGREE' if unexplained else 'agree'}")
    told = set()
    for found in unexplained:
        values = [json.dumps(value)[:_WIDTH] for value in (found.expected, found.found)]
        if (gist := (found.between, found.at.partition("/")[2], *values)) not in told:
            told.add(gist)  # Later steps tend to repeat it.
            sides = ", ".join(map(" ".join, zip(_SIDES[found.between], values, strict=True)))
            print(f"  {found.between}: {found.at}: {sides}")
    for row in sorted({explanation.row for explanation in explained}):
        print(f"  explained: {row}")
    for way in WAYS:
        for name, step in played[way]["steps"].items():
            if step["verdict"] != COMPLETE:
                print(f"    {way}, {name} {step['verdict']}: {' '.join(step['reason'].split())[:_WIDTH]}")
    sys.stdout.flush()


def main():
    options, documents, tally = options_given(), cases.documents(), Counter()
    os.environ.update(HOSTS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The server is stopped either way.
    every = [trial for pair in documents.items() for trial in cases.trials_in(*pair)]
    documents |= {"outside": cases.read(options.explained)} if options.explained else {}
    explanations = [found for pair in documents.items() for found in cases.explanations_in(*pair)]
    trials = [
        trial
        for trial in every
        if (not options.names or any(cases.selects(pattern, trial.name) for pattern in options.names))
        and (trial.in_sample or not options.sample)
        and (trial.steps[-1].is_good or not options.good)
    ]
    if options.outside:
        trials = list(outside_trials(options.outside, options.names, tally))
    if not trials:
        sys.exit("There is no such trial.")

    used, unheard = set(), {trial.name for trial in every + trials}
    with tempfile.TemporaryDirectory() as folder, Court(Path(folder), options.reuse) as court:
        for trial in list(trials):
            if lacking := court.lacks(trial):
                print(f"{trial.name}: skipped, since the peer has no {' or '.join(lacking)} service")
                tally["failed" if os.environ.get("CI_NO_SKIPS") else "skipped"] += 1
                trials.remove(trial)
        pool = ThreadPoolExecutor(options.jobs)
        together, alone = ([trial for trial in trials if trial.is_alone is flag] for flag in (False, True))
        heard = chain(pool.map(court.hear, together), map(court.hear, alone))
        try:
            for trial, played in zip(together + alone, heard, strict=True):
                reasons = {
                    id(found): (
                        found,
                        [reason for reason in explanations if reason.covers(trial.name, found)],
                    )
                    for found in judged(trial, played)
                }.values()
                unexplained = [found for found, covering in reasons if not covering]
                explained = {reason for _, covering in reasons for reason in covering}
                used |= explained
                unheard.remove(trial.name)
                tally["failed" if unexplained else "passed"] += 1
                tally["explained"] += bool(explained and not unexplained)
                if unexplained or options.verbose:
                    show(trial, played, unexplained, explained if options.verbose else ())
        finally:
            pool.shutdown(cancel_futures=True)

    for reason in explanations:
        is_tried = not any(cases.selects(reason.case, name) for name in unheard)
        if is_tried and reason not in used:
            print(f"{reason.case}: nothing needs the explanation of {reason.between}: {reason.at} any more")
            tally["failed"] += 1
    print(f"Of the trials that passed, {tally['explained']} have a disagreement that is explained.")
    print(f"judge: {tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    return bool(tally["failed"])


if __name__ == "__main__":
    sys.exit(main())
