"""Deploys the same templates by Heat, by orchweb on that cloud and by orchweb on the local cloud."""

import argparse
import json
import os
import signal
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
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


def chosen(trials, options):
    return [
        trial
        for trial in trials
        if (not options.names or any(cases.selects(pattern, trial.name) for pattern in options.names))
        and (trial.in_sample or not options.sample)
        and (trial.steps[-1].is_good or not options.good)
    ]


def hearings(court, trials, jobs):
    """Each trial with its future, as it ends. Those that must be alone come last, and one at a time."""
    for is_alone, workers in ((False, jobs), (True, 1)):
        pool = ThreadPoolExecutor(workers)
        try:
            started = {
                pool.submit(court.hear, trial): trial for trial in trials if trial.is_alone is is_alone
            }
            yield from ((started[future], future) for future in as_completed(started))
        finally:
            pool.shutdown(cancel_futures=True)


class Docket:
    """Counts the trials as they are decided, and notes which explanations they needed."""

    def __init__(self, explanations, names, is_verbose):
        self.tally, self._explanations, self._is_verbose = Counter(), explanations, is_verbose
        self._used, self._unheard = set(), set(names)

    def expect(self, name):
        self._unheard.add(name)

    def dismiss(self, name, outcome, reason):
        print(f"{name}: {outcome}, since {reason}", flush=True)
        self.tally[outcome] += 1

    def decide(self, trial, played):
        unexplained, needed = [], set()
        for found in judged(trial, played):
            needed.update(covering := [why for why in self._explanations if why.covers(trial.name, found)])
            unexplained += [] if covering else [found]
        self._used |= needed
        self._unheard.discard(trial.name)
        self.tally["failed" if unexplained else "passed"] += 1
        self.tally["explained"] += bool(needed and not unexplained)
        if unexplained or self._is_verbose:
            show(trial, played, unexplained, needed if self._is_verbose else ())

    def close(self):
        for why in self._explanations:
            is_needed = why in self._used or why.is_occasional
            if not is_needed and not any(cases.selects(why.case, name) for name in self._unheard):
                self.dismiss(why.case, "failed", f"nothing needs the explanation of {why.between}: {why.at}")
        print(f"Of the trials that passed, {self.tally['explained']} have a disagreement that is explained.")
        print("judge:", ", ".join(f"{self.tally[key]} {key}" for key in ("passed", "failed", "skipped")))


def outside_trials(options, docket):
    from tests.system.judge.outside import entries_at, trial_of

    for name, *rest in entries_at(options.outside.resolve()):
        docket.expect(f"outside/{name}")
        if isinstance(trial := trial_of(name, *rest), str):
            docket.dismiss(f"outside/{name}", "skipped", trial)
        else:
            yield trial


def main():
    options, documents = options_given(), cases.documents()
    os.environ.update(HOSTS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The server is stopped either way.
    every = [trial for pair in documents.items() for trial in cases.trials_in(*pair)]
    documents |= {"outside": cases.read(options.explained)} if options.explained else {}
    explanations = [found for pair in documents.items() for found in cases.explanations_in(*pair)]
    docket = Docket(explanations, (trial.name for trial in every), options.verbose)
    if not (trials := chosen(outside_trials(options, docket) if options.outside else every, options)):
        sys.exit("There is no such trial.")

    with tempfile.TemporaryDirectory() as folder, Court(Path(folder), options.reuse) as court:
        lacking = {trial.name: services for trial in trials if (services := court.lacks(trial))}
        for name, services in lacking.items():
            outcome = "failed" if os.environ.get("CI_NO_SKIPS") else "skipped"
            docket.dismiss(name, outcome, f"the peer has no {' or '.join(services)} service")
        held = [trial for trial in trials if trial.name not in lacking]
        with closing(hearings(court, held, options.jobs)) as ended:
            for trial, future in ended:
                if error := future.exception():
                    traceback.print_exception(error)
                    docket.dismiss(trial.name, "failed", "it could not be played")
                else:
                    docket.decide(trial, future.result())
    docket.close()
    return bool(docket.tally["failed"])


if __name__ == "__main__":
    sys.exit(main())
