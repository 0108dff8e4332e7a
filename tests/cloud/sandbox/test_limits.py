import pytest
from msgspec.structs import replace

from orchweb.cloud.sandbox import Script, ScriptLimits, find_sandbox
from tests.cloud.support import Server, Sleeper
from tests.support import PATIENCE, eventually

pytestmark = pytest.mark.usefixtures("sandbox")


def test_a_slow_script_is_stopped_and_keeps_its_output(server: Server, sleeper: Sleeper) -> None:
    script = f"trap '' TERM; echo so far | tee $heat_outputs_path.part; {sleeper}"
    outcome = server.run(script, outputs=["part"], limits=ScriptLimits(seconds=2))
    assert "ORCHWEB_SCRIPT_SECONDS=2" in str(outcome.stopped)
    assert outcome.signal["deploy_stdout"] == outcome.signal["part"] == "so far\n"
    assert outcome.signal["deploy_status_code"] == 137
    assert sleeper.processes() == []


@pytest.mark.parametrize(("stream", "redirect"), [("deploy_stdout", ""), ("deploy_stderr", ">&2")])
def test_a_noisy_script_is_stopped(server: Server, stream: str, redirect: str) -> None:
    outcome = server.run(f"yes | head -c 1000000 {redirect}", limits=ScriptLimits(output_bytes=1000))
    assert "ORCHWEB_SCRIPT_OUTPUT_BYTES=1000" in str(outcome.stopped)
    assert outcome.signal[stream] == "y\n" * 500
    assert outcome.signal["deploy_status_code"] != 0


def test_an_oversized_output_fails_the_run_and_is_not_cut_short(server: Server) -> None:
    script = "printf 123456 | tee $heat_outputs_path.first > $heat_outputs_path.second"
    outcome = server.run(script, outputs=["first", "second"], limits=ScriptLimits(output_bytes=10))
    assert "second (ORCHWEB_SCRIPT_OUTPUT_BYTES=10)" in str(outcome.stopped)
    assert outcome.signal == {
        "first": "123456",
        "deploy_stdout": "",
        "deploy_stderr": "",
        "deploy_status_code": 1,
    }


def test_a_file_cannot_outgrow_the_limit(server: Server) -> None:
    outcome = server.run("head -c 100000 /dev/zero > /tmp/big", limits=ScriptLimits(file_bytes=4096))
    assert "ORCHWEB_SCRIPT_FILE_BYTES=4096" in str(outcome.stopped)
    assert (server.disk / "root/tmp/big").stat().st_size == 4096


def test_memory_is_limited(server: Server) -> None:
    script = "for size in 1M 100M; do dd if=/dev/zero of=/dev/null bs=$size count=1 && echo $size; done"
    assert server.run(script, limits=ScriptLimits(memory_bytes=64 << 20)).signal["deploy_stdout"] == "1M\n"


def test_memory_is_limited_for_all_processes_together(server: Server, sleeper: Sleeper) -> None:
    hog = f"dd if=/dev/zero bs=20M count=1 | {sleeper} &"
    limits = ScriptLimits(memory_bytes=64 << 20, seconds=PATIENCE)
    assert server.run(f"{hog} sleep 0.3", limits=limits).stopped is None
    outcome = server.run(f"for n in 1 2 3 4; do {hog} done; wait", limits=limits)
    assert "too much memory (ORCHWEB_SCRIPT_MEMORY_BYTES" in str(outcome.stopped)
    assert sleeper.processes() == []


SMALL_DISK = ScriptLimits(disk_bytes=12 << 20, file_bytes=4 << 20, seconds=PATIENCE)
FILLERS = {
    "files": "for n in 1 2 3 4 5; do head -c 3M /dev/zero > /opt/$n; done",
    "empty files": "cd /opt; seq 3500 | xargs touch",
    "closed folders": "for n in 0 1 2 3 4; do mkdir /$n; head -c 3M /dev/zero >/$n/f; chmod ${n}00 /$n; done",
    "deleted files": "for n in 3 4 5 6 7; do eval exec $n'>/f'; rm /f; head -c 3M /dev/zero >&$n; done",
}


@pytest.mark.parametrize("filler", FILLERS)
def test_the_disk_is_limited_in_all(server: Server, sleeper: Sleeper, filler: str) -> None:
    outcome = server.run(f"{FILLERS[filler]}; {sleeper}", limits=SMALL_DISK)
    assert "ORCHWEB_SCRIPT_DISK_BYTES" in str(outcome.stopped)


def test_quick_scripts_cannot_fill_a_disk_between_them(server: Server) -> None:
    script = "echo ran; head -c 3500K /dev/zero > $(mktemp)"
    outcomes = [server.run(script, limits=replace(SMALL_DISK, disk_bytes=7 << 20)) for _ in range(3)]
    assert (outcomes[0].stopped, outcomes[-1].signal["deploy_stdout"]) == (None, "")
    assert "ORCHWEB_SCRIPT_DISK_BYTES" in str(outcomes[-1].stopped)


def test_a_script_ends_on_time_while_orchweb_is_not_looking(server: Server, sleeper: Sleeper) -> None:
    def look_away() -> bool:
        """orchweb's thread stands still here for as long as the script runs."""
        eventually(lambda: not sleeper.processes())
        return False

    script, limits = Script(f"exec {sleeper}"), ScriptLimits(seconds=1)
    result = find_sandbox().run(script, server.cloud.disk(server.id), limits, cancelled=look_away)
    assert "ORCHWEB_SCRIPT_SECONDS=1" in str(result.stopped)


def test_processes_are_limited(server: Server, sleeper: Sleeper) -> None:
    script = f"for n in 1 2 3 4 5 6 7 8 9; do {sleeper} & echo $n; done"
    signal = server.run(script, limits=ScriptLimits(processes=4)).signal
    assert signal["deploy_stdout"].split() == ["1", "2", "3"]
    assert "fork" in signal["deploy_stderr"]
