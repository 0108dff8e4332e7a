"""The promises, each checked against the cloud's records."""

from dataclasses import dataclass

from tests.system.safety.expected import facts_of
from tests.system.safety.records import LOOSE_PORT, Records


@dataclass(frozen=True)
class Fault:
    promise: str
    """`plan`, `rollback`, `again`, `nesting`, `update`, `drift` or `delete`, as in docs/testing.md."""
    text: str


class Judge:
    """Follows one stack. It is shown the records after every operation."""

    def __init__(self, tell):
        self.faults, self._tell = [], tell
        self.design, self.good, self.now = None, Records(), Records()
        """The last good design, the records when it was built, and the latest records."""
        self._remade = set()
        """The labels whose objects may have been made again since then."""

    def blame(self, promise, *texts):
        for text in texts:
            self.faults.append(Fault(promise, text))
            self._tell(f"    BROKEN ({promise}): {text}")

    def allow_for(self, plan, design=None):
        """Only a rolling update, and a pool member that is in its successor's way, may delete early."""
        groups = self.design.groups
        self._remade |= {
            thing.label
            for thing in self.now.things
            if thing.id in plan.irreversible
            and (group := groups.get(_group(thing)))
            and group.kind != "plain"
        }
        for label in (f"member{number}" for number in self.design.members) if design else ():
            if design.editions[label] != self.design.editions[label]:
                self._remade.add(label)

    def allow_for_scaling(self):
        """Outside a rollback, a scaling group that grows back has new members."""
        scaling = {label for label, group in self.design.groups.items() if group.kind == "scaling"}
        self._remade |= {thing.label for thing in self.good.things if _group(thing) in scaling}

    def allow_for_all_but(self, refused):
        """How far a clean-up gets beside the delete that is refused depends on the order that it takes."""
        self._remade |= {thing.label for thing in self.good.things - {refused}}

    def observe(self, records, doomed):
        """Check what has gone since the last records, and return it."""
        gone = {
            thing
            for thing in self.now.things - records.things
            if thing.kind != "word" and thing.label != LOOSE_PORT
        }
        self.blame(
            "plan", *sorted(f"{_name(thing)} went unannounced" for thing in gone if thing.id not in doomed)
        )
        self.now = records
        return gone

    def built(self, design):
        """Return the labels of the objects that have lasted, and of those that need not have."""
        self._compare("update", facts_of(design), self.now.by_label())
        for volume, size in self.now.sizes.items():
            if (disk := design.disks.get(volume.label)) and size < disk.size:
                self.blame("update", f"{volume.label} has {size} GB, and not {disk.size}")
        lasted, remade = {thing.label for thing in self.good.things & self.now.things}, self._remade
        self.design, self.good, self._remade = design, self.now, set()
        return lasted, remade

    def kept(self, promise):
        """The objects of the last good files are there, and not others in their place."""
        lost = self.good.things - self.now.things
        self.blame(
            promise, *sorted(f"{_name(thing)} is lost" for thing in lost if thing.label not in self._remade)
        )

    def rolled_back(self, before):
        """What an earlier failed update made may be left over, with whatever it is now linked to."""
        self.kept("rollback")
        others = self.now.things - self.good.things
        left_over = self.now.linked_to(before.things & others, among=others)
        # One with the label of a remade object may as well be that object.
        unsure = {thing.label for thing in left_over} & self._remade
        found = self.now.by_label(without={thing for thing in left_over if thing.label not in unsure})
        self._compare("rollback", facts_of(self.design), found, excused=unsure)

    def stayed_at(self, design, before):
        """After a rollback to files whose clean-up is unfinished."""
        found = self.now.by_label()
        self._compare("rollback", facts_of(design), found, excused={label for label, *_ in found})
        self.blame("rollback", *sorted(f"{_name(thing)} is new" for thing in self.now.things - before.things))

    def emptied(self):
        self.blame("delete", *sorted(f"{_name(thing)} is left" for thing in self.now.things))

    def _compare(self, promise, wanted, found, excused=()):
        missing = [f"missing: {_sentence(fact)}" for fact in wanted - found]
        extra = [
            f"not wanted: {_sentence(fact)}"
            for fact in found - wanted
            if not {fact[0], fact[2]} & set(excused)
        ]
        self.blame(promise, *sorted(missing + extra))


def differences(flat, nested):
    """Each is a list with what `Judge.built` returned at the end of each episode."""
    for number, ((flat_labels, free), (nested_labels, also_free)) in enumerate(
        zip(flat, nested, strict=False), 1
    ):
        for label in sorted((flat_labels ^ nested_labels) - free - also_free):
            where = "flat" if label in flat_labels else "nested"
            yield Fault("nesting", f"in episode {number}, {label} lasted only in the {where} stack")
    if len(flat) != len(nested):
        yield Fault(
            "nesting", f"the flat stack got through {len(flat)} episodes, and the nested {len(nested)}"
        )


def _group(thing):
    return thing.label.partition("-")[0]


def _name(thing):
    return f"the {thing.kind} {thing.label} ({thing.id[:8]})"


def _sentence(fact):
    return " ".join(map(str, fact))
