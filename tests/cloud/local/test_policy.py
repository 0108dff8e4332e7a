"""What runs when no sandbox does, or when scripts are switched off."""

from pathlib import Path

import pytest

from orchweb.cloud.sandbox import ScriptLimits
from tests.cloud.support import Server, Sleeper


def test_a_working_sandbox_is_always_used(server: Server, sandbox: str) -> None:
    assert server.run("true", allow_unconfined=True, trusted={"true"}).confinement == sandbox


def test_a_forbidden_bubblewrap_is_passed_over(server: Server, sandbox: str, bare_path: Path) -> None:
    (bare_path / "bwrap").unlink(missing_ok=True)
    (bare_path / "bwrap").symlink_to("/bin/false")
    outcome = server.run("true")
    if sandbox == "unshare":
        assert outcome.confinement == "unshare"
    else:
        assert "bwrap does not start" in str(outcome.refusal)


@pytest.mark.usefixtures("bare_path")
class TestWithNoSandbox:
    def test_a_script_is_refused_with_the_choices(self, server: Server, tmp_path: Path) -> None:
        script = f"touch {tmp_path}/ran"
        outcome = server.run(script, trusted={script + "\n"})
        for choice in (
            "Install bubblewrap",
            "user namespaces for unshare",
            "ORCHWEB_ALLOW_UNCONFINED_SCRIPTS=1",
        ):
            assert choice in str(outcome.refusal)
        assert (outcome.signal, outcome.confinement) == ({}, "")
        assert not (tmp_path / "ran").exists()

    def test_the_operator_can_opt_in(self, server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setenv("HOST_SECRET", "hunter2")
        server.stdout('echo "$Word$HOST_SECRET" > note', {"Word": "kept"}, allow_unconfined=True)
        outcome = server.run('cp ~/note "$heat_outputs_path.note"', outputs=["note"], allow_unconfined=True)
        assert (outcome.confinement, outcome.signal["note"]) == ("unconfined", "kept\n")

    def test_background_processes_end_with_the_script(self, server: Server, sleeper: Sleeper) -> None:
        server.stdout(f"{sleeper} & setsid {sleeper} & sleep 0.1", allow_unconfined=True)
        assert sleeper.processes() == []

    def test_limits_still_hold(self, server: Server, sleeper: Sleeper) -> None:
        limits = ScriptLimits(output_bytes=10)
        outcome = server.run(f"seq 100; {sleeper}", allow_unconfined=True, limits=limits)
        assert "ORCHWEB_SCRIPT_OUTPUT_BYTES" in str(outcome.stopped)
        assert sleeper.processes() == []

    def test_a_bundled_script_gets_only_plainly_named_inputs(self, server: Server) -> None:
        script = "#!/bin/bash\nenv | grep planted"
        steering = ["PATH", "BASH_ENV", "ENV", "LD_PRELOAD", "IFS", "SHELLOPTS", "BASH_FUNC_env%%", "HOME"]
        outcome = server.run(script, dict.fromkeys([*steering, "rank"], "planted"), trusted={script})
        assert (outcome.confinement, outcome.signal["deploy_stdout"]) == ("bundled", "rank=planted\n")

    def test_a_bundled_script_is_not_given_a_substitution(self, server: Server, tmp_path: Path) -> None:
        script = "#!/bin/bash\necho $((rank + 1))"
        outcome = server.run(script, {"rank": f"a[$(touch {tmp_path}/ran)]"}, trusted={script})
        assert "Input rank" in str(outcome.refusal)
        assert not (tmp_path / "ran").exists()


def test_a_script_that_is_switched_off_is_refused_with_the_way_out(server: Server) -> None:
    assert "ORCHWEB_RUN_SCRIPTS=1" in str(server.run("true", enabled=False).refusal)
