"""Takes one stack through a story, and shows the judge the cloud's records at every turn."""

from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

from tests.cloud import kinds
from tests.cloud.contract.support import Tenant
from tests.system.safety import records
from tests.system.safety.design import Trap
from tests.system.safety.judge import Judge, differences
from tests.system.safety.layout import FLAT, outline, request_for
from tests.system.safety.stack import Plan, RefusedError, Stack
from tests.system.safety.story import Mishap, Refusal, Update, story_of


def faults_of(site, cloud, seed, length, tell=print):
    """Play a seed's story on a flat stack and on a nested one."""
    story, plays = story_of(seed, length), []
    for name, layout in (("flat", FLAT), ("nested", story.layout)):
        tell(f"\nSeed {seed}, {name}: {outline(layout)}")
        plays.append(Play(site, cloud, layout, tell))
        plays[-1].through(story)
    flat, nested = plays
    unlike = list(differences(flat.endings, nested.endings))
    for fault in unlike:
        tell(f"BROKEN ({fault.promise}): {fault.text}")
    return flat.judge.faults + nested.judge.faults + unlike


class _StuckError(Exception):
    """The stack is not where the story needs it to be."""


class Play:
    def __init__(self, site, cloud, layout, tell):
        name = uuid4().hex[:8]
        self.judge, self.endings = Judge(tell), []
        self._stack, self._prefix = Stack(site, f"stack-{name}"), f"safety-{name}-"
        self._cloud, self._layout, self._tell = cloud, layout, tell
        self._moves = False

    def through(self, story):
        self._tell("  create")
        self._stack.create(request_for(story.first, self._layout, self._prefix))
        self._moves = story.has_moves
        try:
            self._end("update", "CREATE_COMPLETE", doomed=())
            self.judge.built(story.first)
            for number, episode in enumerate(story.episodes, 1):
                self._tell(f" Episode {number}")
                (self._refusal if isinstance(episode, Refusal) else self._setback)(episode)
            self._tell(" The end")
            if story.last_mishap:
                self._mishap(story.last_mishap)
            if story.delete_is_refused:
                self._refused_delete()
        except RefusedError as error:
            self.judge.blame("update", str(error))
        except _StuckError:
            pass
        finally:
            self._last_delete()

    # Episodes

    def _setback(self, setback):
        for mishap in setback.mishaps:
            self._mishap(mishap)
        if setback.mishaps and not setback.mishaps[-1].rollback:
            self.judge.allow_for_scaling()
        if setback.ending:
            self._deploy(setback.ending)
        else:
            self._go_back()

    def _mishap(self, mishap, judge_rollback=None):
        design, rollback = mishap.update.design, mishap.rollback
        for retrying in (False, True)[: 1 + mishap.retried]:
            before = self.judge.now
            plan = self._retry(design) if retrying else self._update(mishap.update, rollback)
            if not design.trap.fails:
                plan = self._cancel(plan, rollback, before)
            if rollback:
                self._end("rollback", "ROLLBACK_COMPLETE", doomed=plan.doomed)
                (judge_rollback or self.judge.rolled_back)(before)
            else:
                self._end("update", "UPDATE_FAILED", doomed=plan.doomed)
            for address, message in self._stack.causes():
                if not address.rpartition(".")[2].startswith("trap"):
                    self.judge.blame("update", f"{address} failed too: {message}")

    def _refusal(self, refusal):
        design, before = refusal.update.design, self.judge.now
        with self._obstacle(refusal.victim) as victim:
            plan = self._update(refusal.update, refusal.rollback)
            allowed = ("UPDATE_FAILED", "ROLLBACK_COMPLETE")[: 1 + refusal.rollback]
            state, gone = self._end(
                "rollback" if refusal.rollback else "update", *allowed, doomed=plan.doomed
            )
        cleaned = state == "UPDATE_FAILED" and bool(gone or plan.drops_word)
        if state == "ROLLBACK_COMPLETE":
            self.judge.rolled_back(before)
        elif refusal.rollback and not cleaned:
            self.judge.blame("rollback", "there was none, though the clean-up had deleted nothing")
        self.judge.allow_for_scaling()
        if refusal.ending == "go back" and cleaned:  # The new files are the last good ones by now.
            self.judge.allow_for_all_but(victim)
            self._go_back(self.judge.design.as_large_as(design))
        elif refusal.ending == "go back":
            self._go_back()
        elif refusal.ending == "retry":
            self._end("update", "UPDATE_COMPLETE", doomed=self._retry(design).doomed)
            self.endings.append(self.judge.built(design))
        else:
            trapped = Update(replace(design, trap=Trap(fails=True, place="groups")))
            stayed = (lambda before: self.judge.stayed_at(design, before)) if cleaned else None
            self._mishap(Mishap(trapped, rollback=True), stayed)
            self._deploy(Update(design, ["take the trap out"]))

    def _deploy(self, update):
        self._end("update", "UPDATE_COMPLETE", doomed=self._update(update).doomed)
        self.endings.append(self.judge.built(update.design))

    def _go_back(self, design=None):
        design = design or self.judge.design
        plan = self._update(Update(design, ["go back to the files before"]))
        self._end("again", "UPDATE_COMPLETE", doomed=plan.doomed)
        self.judge.kept("again")
        self.endings.append(self.judge.built(design))

    def _refused_delete(self):
        subnets = [thing for thing in self.judge.now.things if thing.label == "back_subnet"]
        with self._obstacle("back_subnet", subnets[0]):
            self._delete("DELETE_FAILED")

    def _last_delete(self):
        try:
            self._delete("DELETE_COMPLETE")
        except _StuckError:
            pass
        finally:
            self.judge.emptied()

    # Operations

    def _request(self, design):
        return request_for(design, self._layout, self._prefix, self._stack.addresses() if self._moves else ())

    def _update(self, update, rollback=False):
        told = filter(None, [*update.told, update.design.trap])
        self._tell(f"  update{' with rollback' * rollback}: {'; '.join(map(str, told))}")
        fields = self._request(update.design) | {"disable_rollback": not rollback}
        plan = self._stack.preview(fields)
        self.judge.allow_for(plan, update.design)
        self._stack.update(fields)
        return plan

    def _retry(self, design):
        self._tell("  retry")
        plan = self._stack.plan("retry") or self._stack.preview(self._request(design))
        self.judge.allow_for(plan, design)
        self._stack.retry()
        return plan

    def _cancel(self, plan, rollback, before):
        """Return the plan of the cancel. Without plans, it is what the Cancel page lists: all that is new."""
        if not self._stack.reaches_trap():
            self._end("update", "still waiting", doomed=plan.doomed)
        self._tell(f"  cancel{' with rollback' * rollback}")
        self.judge.observe(self._records(), plan.doomed)
        if rollback:
            new = frozenset(thing.id for thing in self.judge.now.things - before.things)
            plan = self._stack.plan("rollback") or Plan(new, new)
            self.judge.allow_for(plan)
        self._stack.cancel(rollback)
        return plan

    def _delete(self, state):
        self._tell("  delete")
        self.judge.now = self._records()
        plan = self._stack.plan("delete")
        self._stack.delete()
        self._end(
            "delete", state, doomed=plan.doomed if plan else {thing.id for thing in self.judge.now.things}
        )

    def _end(self, promise, *states, doomed):
        """Wait for the operation. Return its state, and what it has deleted."""
        state, reason = self._stack.outcome()
        self._tell(f"    {state}{f': {reason[:400]}' if 'FAILED' in state else ''}")
        gone = self.judge.observe(self._records(), doomed)
        if state not in states:
            for address, message in self._stack.causes():
                self._tell(f"      {address}: {message}")
            self.judge.blame(promise, f"it ended in {state}, and not {' or '.join(states)}")
            raise _StuckError
        if state in ("UPDATE_COMPLETE", "ROLLBACK_COMPLETE"):
            self.judge.blame("drift", *self._stack.drift())
        return state, gone

    # The cloud

    def _records(self):
        return records.read(self._cloud, self._prefix)

    @contextmanager
    def _obstacle(self, label, victim=None):
        """A snapshot of a volume, or a port in a subnet, that the stack does not know of."""
        tenant, victim = Tenant(self._cloud), victim or self.judge.now.named(label)
        self._tell(f"  put something in the way of deleting {label}")
        try:
            if victim.kind == kinds.VOLUME:
                made = tenant.make(
                    kinds.VOLUME_SNAPSHOT, name=records.STRANGER, volume_id=victim.id, force=True
                )
                tenant.wait(kinds.VOLUME_SNAPSHOT, made, status="available")
            else:
                network = self._cloud.get(kinds.SUBNET, victim.id)["network_id"]
                place = {"network_id": network, "fixed_ips": [{"subnet_id": victim.id}]}
                tenant.make(kinds.PORT, name=records.STRANGER, **place)
            yield victim
        finally:
            self._tell("  take it away")
            tenant.clean_up()
