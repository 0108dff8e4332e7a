import pytest

from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations
from orchweb.stacks.operations import Options
from tests.resources.infrastructure import NETWORK, attachment, held, neutron, server, volume, wiring
from tests.resources.support import attr, failing_after, group, ref
from tests.support import blueprint, hot, resource
from tests.system.promises.faults import FAULTS, Saboteur

FILES = {
    "db.yaml": hot({"disk": volume()}, {"id": ref("disk")}),
    "pair.yaml": hot({"disk": volume(), "log": volume()}),
    "outer.yaml": hot({"inner": resource("db.yaml")}),
    "dotted.yaml": hot({"a.b": volume()}),
}
DISK, DB, PAIR, OUTER = volume(), resource("db.yaml"), resource("pair.yaml"), resource("outer.yaml")
MOVES = {
    "two levels down": ({"a": DISK}, {"o": OUTER}, {"a": "o.inner.disk"}),
    "a whole stack": ({"db": DB}, {"o": OUTER}, {"db": "o.inner"}),
    "a stack, less one": ({"p": PAIR}, {"db": DB, "a": DISK}, {"p": "db", "p.log": "a"}),
    "into a group": (
        {"a": DISK, "b": DISK},
        {"g": group(2, DISK, index_var="@@@")},
        {"a": "g.1", "b": "g.0"},
    ),
    "out of a group": ({"g": group(2, DISK)}, {"g": group(1, DISK), "a": DISK}, {"g.0": "a", "g.1": "g.0"}),
    "a whole group": ({"g": group(2, DB)}, {"h": group(2, DB)}, {"g": "h"}),
    "a swap": ({"a": DISK, "db": DB}, {"a": DISK, "db": DB}, {"a": "db.disk", "db.disk": "a"}),
    "a chain": ({"a": DISK, "b": DISK}, {"b": DISK, "c": DISK}, {"a": "b", "b": "c"}),
    "into its own name": ({"db": DISK}, {"db": DB}, {"db": "db.disk"}),
    "onto its own stack": ({"db": DB}, {"db": DISK}, {"db.disk": "db"}),
    "a stack onto its own": ({"o": OUTER}, {"o": DB}, {"o.inner": "o"}),
    "names with dots": ({"x.y": DISK}, {"d.e": resource("dotted.yaml")}, {"x.y": "d.e.a.b"}),
}
REPEATED = ("a swap", "a chain", "names with dots")


def volumes(stack):
    rows = stack.all_resources.filter(kind="OS::Cinder::Volume")
    return dict(rows.values_list("address", "physical_id"))


def after(moves, address):
    """The longest old address that leads to it counts."""
    old = max((old for old in moves if f"{address}.".startswith(f"{old}.")), key=len, default="")
    return moves.get(old, "") + address.removeprefix(old)


def moving(moves, **options):
    return Options(moves=moves or {}, **options)


def plan_of(stacks, stack, resources, moves=None):
    return preview(
        operations.plan_update(stacks.member, stack, blueprint(hot(resources), FILES), moving(moves))
    )


@pytest.mark.slow
@pytest.mark.parametrize("case", MOVES)
def test_a_move_is_undone_by_a_rollback_made_again_and_touches_no_object(stacks, cloud, writes, case):
    old, new, moves = MOVES[case]
    stack = stacks.create(hot(old), FILES)
    before, addresses = volumes(stack), set(stacks.states(stack))
    writes.clear()
    stacks.update(stack, hot(failing_after(new)), FILES, options=moving(moves, disable_rollback=False))
    assert (stack.state, volumes(stack), set(stacks.states(stack))) == (
        "ROLLBACK_COMPLETE",
        before,
        addresses,
    )
    for _ in range(1 + (case in REPEATED)):  # The same command again moves nothing, not even a swap.
        stacks.update(stack, hot(new), FILES, options=moving(moves))
        assert stack.state == "UPDATE_COMPLETE"
        assert volumes(stack) == {after(moves, address): disk for address, disk in before.items()}
    assert (writes, stack.all_resources.filter(retired=True).count()) == ([], 0)
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


def test_a_rollback_prefers_the_moved_resource_to_a_new_one_of_its_old_name(stacks, cloud):
    stack = stacks.create(hot({"a": DISK, "db": volume(size=2)}))
    before, new = volumes(stack), {"a": DISK, "db": resource("named.yaml")}
    files = {"named.yaml": hot({"disk": volume(name="other")})}
    stacks.update(
        stack, hot(failing_after(new)), files, options=moving({"a": "db.disk"}, disable_rollback=False)
    )
    assert (stack.state, volumes(stack)) == ("ROLLBACK_COMPLETE", before)


@pytest.mark.parametrize("rollback", [False, True])
def test_a_retry_and_a_second_try_keep_a_swap(stacks, cloud, rollback):
    stack, swap = stacks.create(hot({"a": DISK, "b": DISK})), {"a": "b", "b": "a"}
    before = volumes(stack)
    stacks.update(
        stack, hot(failing_after({"a": DISK, "b": DISK})), options=moving(swap, disable_rollback=not rollback)
    )
    plan = operations.plan_retry(stacks.member, stack)
    assert sum(change.moved_from is not None for change in plan.changes) == 2 * rollback
    stacks.do("retry", stack)
    stacks.update(stack, hot({"a": DISK, "b": DISK, "c": resource("None")}), options=moving(swap))
    assert volumes(stack) == {"a": before["b"], "b": before["a"]}


def test_a_cancel_undoes_the_moves_of_every_update_since_the_last_good_one(stacks, cloud):
    stack = stacks.create(hot({"a": DISK}))
    before, slow = volumes(stack), {"slow": resource("Delay", min_wait=600)}
    operations.update(
        stacks.member, stack, blueprint(hot({"db": DB} | slow), FILES), moving({"a": "db.disk"})
    )
    operations.update(
        stacks.member, stack, blueprint(hot({"o": OUTER} | slow), FILES), moving({"db": "o.inner"})
    )
    plan = operations.plan_rollback(stacks.member, stack)
    assert not plan.needs_consent
    assert (stacks.do("cancel", stack, rollback=True).state, volumes(stack)) == ("ROLLBACK_COMPLETE", before)


def test_moves_that_no_worker_has_begun_count_for_the_next_update(stacks, cloud, monkeypatch):
    stack = stacks.create(hot({"a": DISK}))
    before, saboteur = volumes(stack), Saboteur(monkeypatch, stack.project_id)
    operations.protect(stacks.member, stack, ["a"])
    operations.update(stacks.member, stack, blueprint(hot({"b": DISK})), moving({"a": "b"}))
    with pytest.raises(operations.ProtectedError, match="b is protected"):
        operations.update(stacks.member, stack, blueprint(hot()))
    operations.update(stacks.member, stack, blueprint(hot({"c": DISK})), moving({"b": "c"}))
    assert (volumes(saboteur.finish(stack)), stack.protected) == ({"c": before["a"]}, ["c"])


@pytest.mark.parametrize(("fault", "nth"), [("write-lost", 1), ("write-unconfirmed", 1), ("write-lost", 2)])
def test_a_swap_is_made_once_whichever_write_fails(stacks, cloud, monkeypatch, fault, nth):
    old, new, moves = MOVES["a swap"]
    stack = stacks.create(hot(old), FILES)
    before, saboteur = volumes(stack), Saboteur(monkeypatch, stack.project_id)
    operations.update(stacks.member, stack, blueprint(hot(new), FILES), moving(moves))
    saboteur.arm(FAULTS[fault], nth)
    assert saboteur.finish(stack).state == "UPDATE_COMPLETE"
    assert (saboteur.struck, volumes(stack)) == (True, {moves[old]: disk for old, disk in before.items()})


@pytest.mark.parametrize("ending", ["delete", "update"])
def test_what_moved_into_a_stack_that_was_never_built_goes_in_order(stacks, cloud, ending):
    port = neutron("Port", network=ref("net"))
    old = NETWORK | {"port": port, "box": server(networks=[{"port": ref("port")}])}
    stack = stacks.create(hot(old | {"disk": DISK, "mount": attachment()}))
    files = FILES | {"lan.yaml": hot(NETWORK, {"id": ref("net")})}
    new = {
        "bad": resource("TestResource", fail=True),
        "lan": resource("lan.yaml", ["bad"]),
        "db": resource("db.yaml", ["bad"]),
        "port": neutron("Port", network=attr("lan", "id")),
        "box": old["box"],
    }
    if ending == "update":  # An update that lacks the moves has already named the new stacks.
        stacks.update(stack, hot(new), files)
    before, moves = wiring(cloud), {"net": "lan.net", "subnet": "lan.subnet", "disk": "db.disk"}
    stacks.update(stack, hot(new, {"id": attr("db", "id")}), files, options=moving(moves))
    assert (stack.state, wiring(cloud)) == ("UPDATE_FAILED", before)
    assert [found.resource for found in stacks.report(stack).diagnostics] == ["bad"]
    stack = stacks.do("delete", stack) if ending == "delete" else stacks.update(stack, hot())
    assert (stack.status, held(cloud)) == ("COMPLETE", {})


@pytest.mark.parametrize("names", [("lan", "app"), ("app", "lan")])
def test_a_swap_between_two_stacks_does_not_reverse_their_order_of_deletion(stacks, cloud, names):
    port = neutron("Port", network={"get_param": "net"})
    files = {
        "lan.yaml": hot(NETWORK | {"disk": DISK}, {"id": ref("net")}),
        "app.yaml": hot({"port": port, "disk": DISK}, parameters={"net": {"type": "string"}}),
    }
    both = {"lan": resource("lan.yaml", ["gate"]), "app": resource("app.yaml", net=attr("lan", "id"))}
    both = {name: both[name] for name in names}
    stack = stacks.create(hot(both | {"gate": resource("TestResource")}), files)
    swap = moving({"lan.disk": "app.disk", "app.disk": "lan.disk"})
    stacks.update(stack, hot(both | {"gate": resource("TestResource", fail=True)}), files, options=swap)
    assert stack.state == "UPDATE_FAILED"
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


def test_protection_and_history_go_along(stacks, cloud):
    stack = stacks.create(hot({"p": PAIR, "b": DISK}), FILES)
    operations.protect(stacks.member, stack, ["p", "b"])
    new, moves = (
        {"db": DB, "a": DISK, "b": volume(name="new"), "c": DISK},
        {"p": "db", "p.log": "a", "b": "c"},
    )
    stacks.update(stack, hot(new), FILES, options=moving(moves))
    assert stack.protected == ["a", "c", "db"]
    told = stack.all_events.filter(address="a", stack=stack, name="a").values_list("action", "reason")
    assert [action for action, _ in told] == ["CREATE", "CREATE", "UPDATE"]
    assert told.last()[1] == "Moved from p.log"
    assert not stack.all_events.filter(address__startswith="p").exists()
    with pytest.raises(operations.ProtectedError, match="d is protected"):
        plan_of(stacks, stack, {"db": DB, "a": DISK, "d": volume(availability_zone="far")}, {"c": "d"})


def test_a_protected_stack_may_lose_the_nested_one_that_a_move_empties(stacks, cloud):
    stack = stacks.create(hot({"p": PAIR}), FILES)
    operations.protect(stacks.member, stack)
    with pytest.raises(operations.ProtectedError, match=r"p\.log is protected"):
        plan_of(stacks, stack, {"a": DISK}, {"p.disk": "a"})
    with pytest.raises(operations.ProtectedError, match=r"--move p\.log=b"):
        plan_of(stacks, stack, {"a": DISK, "b": DISK}, {"p.disk": "a"})
    assert not plan_of(stacks, stack, {"a": DISK, "b": DISK}, {"p.disk": "a", "p.log": "b"}).needs_consent


def test_a_restore_moves_back_to_the_addresses_of_the_snapshot(stacks, cloud):
    stack = stacks.create(hot({"a": neutron("Net")}))
    before, taken = stacks.ids(stack), operations.snapshot(stacks.member, stack)
    stacks.update(stacks.wait(stack), hot({"b": neutron("Net")}), options=moving({"a": "b"}))
    taken.refresh_from_db()
    operations.restore(stacks.member, taken)
    assert (stacks.wait(stack).state, stacks.ids(stack)) == ("RESTORE_COMPLETE", before)


def test_a_stopover_that_does_not_exist_is_skipped(stacks, cloud):
    plan = plan_of(stacks, stacks.create(hot({"a": DISK})), {"c": DISK}, {"b": "c", "a": "b"})
    assert [(str(change.moved_from), str(change.address)) for change in plan.changes] == [("a", "c")]


def test_moves_that_do_not_fit_are_refused(stacks, cloud):
    stack = stacks.create(hot({"data": DISK, "other": DISK, "g": group(1, DISK)}))
    unknown = {"n": resource("TestResource", value="1"), "h": group(attr("n", "output"), DISK)}
    new = {"other": DISK, "db": DB, "net": neutron("Net"), "g": group(2, DISK, index_var="@@@")} | unknown
    for moves, words in [
        ({"date": "db.disk"}, "no resource date to move. Did you mean data?"),
        ({"data": "db.disc"}, "the templates have no such resource. Did you mean db.disk?"),
        ({"data": "other"}, "the stack has another there"),
        ({"data": "net"}, "A move keeps the type"),
        ({"data": "db.disk", "other": "db.disk"}, "cannot both move"),
        ({"data": "db.disk", "/data": "x"}, "and to another address too"),
        ({"data": "data"}, "moved to where it is"),
        ({"data": "db..disk"}, "has to be an address"),
        ({"data": "h.0"}, "known only after apply"),
        ({"data": "g.1"}, "replaces what holds that"),
    ]:
        with pytest.raises(operations.InvalidError) as raised:
            stacks.update(stack, hot(new), FILES, options=moving(moves))
        first = next(found for found in raised.value.diagnostics if found.is_error)
        assert first.code == "bad-move"
        assert words in f"{first.message} {first.hint}"
    assert stack.operations.count() == 1
    with pytest.raises(operations.InvalidError, match="nothing to move"):
        stacks.start(hot(new), FILES, options=moving({"a": "b"}))


LAN = {"lan": neutron("Net"), "range": neutron("Subnet", network=ref("lan"), cidr="10.9.0.0/24")}


@pytest.mark.parametrize(
    ("old", "new", "suggested"),
    [
        ({"a": DISK}, {"db": DB}, {"a=db.disk"}),
        ({"db": DISK}, {"db": DB}, {"db=db.disk"}),
        ({"p": PAIR}, {"q": PAIR}, {"p=q"}),
        ({"p": PAIR}, {"disk": DISK, "log": DISK}, {"p.disk=disk", "p.log=log"}),
        (NETWORK, LAN, {"net=lan", "subnet=range"}),
        ({"a": DISK, "b": volume(size=2)}, {"c": volume(size=2), "d": DISK}, {"a=d", "b=c"}),
        ({"a": DISK}, {"d": resource("dotted.yaml")}, {"a=/d/a.b"}),
        ({"a": DISK}, {"b": volume(size=9)}, set()),
        ({"a": DISK, "b": DISK}, {"c": DISK, "d": DISK}, set()),
    ],
)
def test_a_twin_is_suggested_and_following_that_loses_nothing(stacks, cloud, old, new, suggested):
    stack = stacks.create(hot(old), FILES)
    moves = {str(move) for change in plan_of(stacks, stack, new).changes if (move := change.suggested_move)}
    assert moves == suggested
    assert plan_of(stacks, stack, new, dict(move.split("=") for move in moves)).needs_consent == (not moves)


@pytest.mark.parametrize("is_inside", [False, True])
def test_a_rollback_empties_a_stack_that_stays_for_what_an_earlier_update_made(stacks, cloud, is_inside):
    def attempt(inside, **options):
        box = server(networks=[{"port": ref("port") if is_inside else attr("lan", "port")}])
        inside |= {"port": neutron("Port", network="private")} | ({"box": box} if is_inside else {})
        main = {"lan": resource("lan.yaml")} | ({} if is_inside else {"box": box})
        files = {"lan.yaml": hot(inside, {"port": ref("port")})}
        stacks.update(stack, hot(failing_after(main)), files, options=Options(**options))
        return wiring(cloud)

    stack = stacks.create(hot())
    left_over = attempt({})
    assert (attempt({"disk": DISK}, disable_rollback=False), stack.state) == (left_over, "ROLLBACK_COMPLETE")
    assert (stacks.update(stack, hot()).state, held(cloud)) == ("UPDATE_COMPLETE", {})
