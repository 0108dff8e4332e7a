"""What a seed decides. It is all settled before anything runs, so a flat and a nested stack get the same."""

import os
from copy import deepcopy
from dataclasses import dataclass, field, replace

from tests.system.safety import changes
from tests.system.safety.design import Design, Trap
from tests.system.safety.layout import nested
from tests.system.safety.parts import STAGES


@dataclass(frozen=True)
class Update:
    design: Design
    told: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Mishap:
    """An update that runs into its design's trap, and fails or is cancelled."""

    update: Update
    rollback: bool
    retried: bool = False


@dataclass(frozen=True)
class Setback:
    """Any number of mishaps, and then an update that must succeed. With none, the last good files."""

    mishaps: list[Mishap]
    ending: Update | None


@dataclass(frozen=True)
class Refusal:
    """An update whose clean-up the cloud refuses, until the obstacle is taken away."""

    update: Update
    victim: str
    rollback: bool
    ending: str
    """`retry`, `go back`, or `fail` once more and then go on."""


@dataclass(frozen=True)
class Story:
    layout: dict
    first: Design
    episodes: list[Setback | Refusal]
    last_mishap: Mishap | None
    delete_is_refused: bool
    has_moves: bool


def seeds(default):
    """`TEST_SEEDS` is a list of numbers and ranges, such as 7,20-29."""
    spans = [item.split("-") for item in os.environ.get("TEST_SEEDS", default).split(",")]
    return [seed for span in spans for seed in range(int(span[0]), int(span[-1]) + 1)]


def story_of(seed, length):
    dice = changes.Dice(seed)
    layout, good = nested(dice), changes.first_design(dice)
    first, episodes = good, []
    for _ in range(length):
        if dice.chance(0.25):
            episode = _refusal(good, dice)
            design = episode.update.design
            good = good.as_large_as(design) if episode.ending == "go back" else design
        else:
            episode = _setback(good, dice)
            good = episode.ending.design if episode.ending else good
        episodes.append(episode)
    last = _mishap(_update(good, dice), dice, rollback=False) if dice.chance(0.4) else None
    return Story(layout, first, episodes, last, dice.chance(0.3), dice.moves)


def _update(base, dice, removals=(), size=None):
    """`removals` are the modes of the groups that may have a member removed."""
    design = replace(deepcopy(base), trap=None)
    removal = dice.chance(0.4) and changes.remove_member(design, dice, removals)
    others = [changes.change(design, dice) for _ in range(dice.randint(2, 5) if size is None else size)]
    others += [changes.rehouse(design, dice)] if dice.moves and dice.chance(0.7) else []
    return Update(design, [removal, *others] if removal else others)


def _mishap(update, dice, rollback):
    groups = update.design.groups.items()
    nodes = [f"{label}-{index}" for label, group in groups if group.of_nodes for index in group.indexes]
    if nodes and dice.chance(0.25):
        trap = Trap(fails=True, place=dice.choice(nodes))
    else:  # The later it comes, the more there is to take back.
        trap = Trap(dice.chance(0.6), dice.choice(STAGES if dice.chance() else STAGES[-2:]), dice.chance())
    return Mishap(Update(replace(update.design, trap=trap), update.told), rollback, dice.chance(0.2))


def _setback(good, dice):
    rollbacks = [dice.chance(0.6) for _ in range(dice.choice([0, 1, 1, 1, 2, 2]))]
    rollbacks[:-1] = [False] * len(rollbacks[:-1])
    # As in Heat, a removal that is appended outlasts its files, unless it is rolled back.
    update = _update(good, dice, ("update", "append") if all(rollbacks) else ("update",))
    if not rollbacks:
        return Setback([], update)
    mishaps = [_mishap(update, dice, rollbacks[0])]
    for rollback in rollbacks[1:]:
        base, told = (good, ["start from the last good files"]) if dice.chance() else (update.design, [])
        update = _update(base, dice)
        mishaps.append(_mishap(Update(update.design, told + update.told), dice, rollback))
    return Setback(mishaps, Update(update.design, ["take the trap out"]) if dice.chance() else None)


def _refusal(good, dice):
    update = _update(good, dice, size=dice.choice([0, 0, 2]))
    design = update.design
    members = [
        f"{label}-{index}-disk"
        for label, group in good.groups.items()
        if group.kind == "plain"
        for index in group.indexes[-1:]
    ]
    victim = dice.choice([*good.disks, *members, "back_subnet"])
    if victim == "back_subnet":
        told = changes.renumber_back(design, dice)
    elif victim in design.disks and dice.chance():
        del design.disks[victim]
        told = f"drop {victim}"
    else:
        told = changes.replace(design, dice, victim.partition("-")[0])
    rollback = dice.chance(0.6)
    ending = dice.choice(["retry", "go back", "fail"] if rollback else ["retry", "go back"])
    return Refusal(Update(design, [*update.told, told]), victim, rollback, ending)
