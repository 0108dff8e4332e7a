"""What a script can and cannot reach."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.local.upkeep import forget_host_names
from tests.cloud import kinds
from tests.cloud.support import Server, Sleeper, read
from tests.support import eventually

pytestmark = pytest.mark.usefixtures("sandbox")


def test_files_last_on_their_own_server_only(cloud: LocalCloud, server: Server) -> None:
    name = uuid4().hex
    paths = [Path(place, name) for place in ("/", "/etc", "/opt", "/var", "/root", "/tmp", "/usr/local/bin")]
    listed = " ".join(map(str, paths))
    server.stdout(f"echo kept | tee {listed}")
    assert server.stdout(f"cat {listed}") == "kept\n" * len(paths)
    assert Server(cloud).stdout(f"cat {listed} || true") == ""
    assert not any(os.path.lexists(path) for path in paths)


def test_a_script_is_root_on_a_machine_of_its_own(cloud: LocalCloud) -> None:
    script = "whoami; uname -n; pwd; awk 'BEGIN { print 6 * 7 }'; echo /proc/[0-9]*"
    lines = Server(cloud, name="Web_1").stdout(script).splitlines()
    assert lines == ["root", "web-1", "/root", "42", "/proc/1 /proc/2"]


def test_the_hosts_files_and_environment_do_not_show(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HOST_SECRET", "hunter2")
    script = """
        find /home /root -mindepth 1
        ls -d "$data" "$checkout"
        cat /proc/[0-9]*/environ | grep -a hunter2
        cut -d: -f1 /etc/passwd
    """
    assert server.stdout(script, {"data": server.cloud.directory, "checkout": __file__}) == "root\nnobody\n"


def test_a_data_directory_under_usr_is_hidden(server: Server) -> None:
    assert server.stdout("ls /usr/share") != ""
    assert server.stdout("ls /usr/share", hidden=(Path("/usr/share"), Path("/usr/share/doc"))) == ""


def test_a_port_on_the_host_is_out_of_reach(server: Server) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = "#!/bin/bash\ngrep -o '^ *lo:' /proc/net/dev; echo > /dev/tcp/127.0.0.1/$port"
        signal = server.run(script, {"port": listener.getsockname()[1]}).signal
    assert signal["deploy_stdout"].split() == ["lo:"]
    assert "Connection refused" in signal["deploy_stderr"]


def test_a_script_has_no_power_over_the_host(server: Server) -> None:
    script = """
        grep -E '^Cap(Prm|Eff|Bnd)' /proc/self/status | grep -v ':.0*$'
        for path in /usr /usr/bin /dev /proc/sys/kernel/core_pattern /proc/sysrq-trigger; do
            [ -w $path ] && echo "$path is writable"
        done
        find /dev -type b
        unshare --user true && echo "namespaces can be made"
        awk '$2 == "/usr" { print substr($4, 1, 2) }' /proc/mounts
    """
    assert server.stdout(script) == "ro\n"


def test_the_host_sees_neither_root_nor_the_inputs(
    server: Server, sleeper: Sleeper, background: ThreadPoolExecutor
) -> None:
    secret = uuid4().hex
    background.submit(server.run, f"exec {sleeper}", {"password": secret})
    eventually(sleeper.processes)
    (process,) = sleeper.processes()
    assert process.stat().st_uid != 0
    assert secret.encode() in read(process / "environ")
    ancestors = 0
    while (parent := int(read(process / "stat").rpartition(b")")[2].split()[1])) != os.getpid():
        process, ancestors = Path("/proc", str(parent)), ancestors + 1
        assert secret.encode() not in read(process / "cmdline") + read(process / "environ")
    assert ancestors >= 2


def test_background_processes_end_with_the_script(server: Server, sleeper: Sleeper) -> None:
    assert server.stdout(f"{sleeper} & setsid {sleeper} & sleep 0.1; echo done") == "done\n"
    assert sleeper.processes() == []


def test_a_server_whose_shell_was_removed_refuses_scripts(server: Server) -> None:
    server.stdout("true")
    for name in ("lib", "lib64", "bin"):
        if (link := server.disk / "root" / name).is_symlink():
            link.unlink()
    assert "did not start" in str(server.run("true").refusal)


def test_deleting_a_server_removes_any_tree_and_follows_no_link(server: Server, tmp_path: Path) -> None:
    (tmp_path / "kept").mkdir(mode=0o750)
    (tmp_path / "kept/file").touch()
    script = """set -e
        ln -s "$kept" /opt/link; mkfifo /opt/fifo
        mkdir -p /opt/locked/in "/srv/$(printf 'd/%.0s' $(seq 1200))"
        chmod 000 /opt/locked/in /opt/locked /heat-config /usr/local /
    """
    server.stdout(script, {"kept": tmp_path / "kept"})
    server.cloud.delete(kinds.SERVER, server.id)
    assert not server.disk.exists()
    assert (tmp_path / "kept/file").exists()
    assert (tmp_path / "kept").stat().st_mode & 0o777 == 0o750


def named_in(server: Server) -> list[str]:
    return [name for name in ("hostname", "hosts") if b"heron" in read(server.disk / "root/etc" / name)]


def test_a_server_s_name_is_on_its_disk_only_while_a_script_runs(cloud: LocalCloud) -> None:
    server = Server(cloud, name="heron")
    server.stdout("echo '10.0.0.9 db' >> /etc/hosts")
    assert named_in(server) == []
    lines = server.stdout("cat /etc/hostname /etc/hosts").splitlines()
    assert lines == ["heron", "127.0.0.1 localhost", "127.0.1.1 heron", "::1 localhost", "10.0.0.9 db"]
    assert named_in(server) == []


def test_a_name_that_was_left_on_a_disk_is_removed_once_the_disk_is_idle(cloud: LocalCloud) -> None:
    server = Server(cloud, name="heron")
    server.stdout("true")
    (server.disk / "root/etc/hostname").write_text("heron\n")
    (server.disk / "root/etc/hosts").write_text("127.0.0.1 localhost\n127.0.1.1 heron\n::1 localhost\n")
    with cloud.server_lock(server.id):
        forget_host_names(cloud.directory)
    assert named_in(server) == ["hostname", "hosts"]
    forget_host_names(cloud.directory)
    assert named_in(server) == []


@pytest.mark.parametrize("script", ['ln -sf "$to/hostname" /etc/hostname', 'mv /etc /old; ln -s "$to" /etc'])
def test_the_name_is_written_through_no_link(server: Server, tmp_path: Path, script: str) -> None:
    (tmp_path / "hostname").write_text("outside\n")
    server.stdout(script, {"to": str(tmp_path)})
    server.stdout("true")
    assert (tmp_path / "hostname").read_text() == "outside\n"
