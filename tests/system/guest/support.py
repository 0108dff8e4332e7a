"""A stand-in for Nova that really boots its servers, in QEMU."""

import json
import subprocess
import time
from base64 import b64decode

from orchweb.stacks.models import Run
from tests.cloud.openstack.stand_in import StandIn
from tests.support import Stacks, resource

PATIENCE = 900
"""Only bounds a test that is already failing. On a busy host, a boot has taken over seven minutes."""


def server(user_data_format, script, **properties):
    """A definition. In the script, `NOTIFY` is the command that signals the resource `handle`."""
    params = {"NOTIFY": {"get_attr": [properties.pop("handle", "handle"), "curl_cli"]}}
    return resource(
        "OS::Nova::Server",
        flavor="m1.small",
        image="debian",
        config_drive=True,
        user_data_format=user_data_format,
        user_data={"str_replace": {"template": script, "params": params}},
        **properties,
    )


def wait_condition(handle="handle"):
    return {
        handle: resource("WaitConditionHandle"),
        f"{handle}-wait": resource("WaitCondition", handle={"get_resource": handle}, timeout=PATIENCE),
    }


class Guest:
    """Boots with what Nova was given for the server. All that it can reach is one port of loopback."""

    def __init__(self, image, folder, port, server):
        self._console = folder / "console.log"
        (files := folder / "drive/openstack/latest").mkdir(parents=True)
        (files / "user_data").write_bytes(b64decode(server["user_data"]))
        facts = {"uuid": server["id"], "name": server["name"], "meta": server["metadata"]}
        (files / "meta_data.json").write_text(json.dumps(facts))
        drive = folder / "drive.iso"
        subprocess.run(
            ["genisoimage", "-quiet", "-R", "-V", "config-2", "-o", drive, folder / "drive"], check=True
        )
        kernel = f"root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 systemd.setenv=ORCHWEB_PORT={port}"
        for wait in ("timeout_start", "device_timeout"):  # On a busy host, systemd's 90 s can run out.
            kernel += f" systemd.default_{wait}_sec={PATIENCE}"
        relay = f"tcp:10.0.2.100:{port}-cmd:socat - TCP:127.0.0.1:{port}"
        options = [
            *("-accel", "tcg", "-m", "1024", "-display", "none", "-serial", f"file:{self._console}"),
            *("-kernel", image / "vmlinuz", "-initrd", image / "initrd.img", "-append", kernel),
            *("-drive", f"file={image}/disk.img,format=raw,if=virtio,snapshot=on"),
            *("-drive", f"file={drive},format=raw,if=virtio,readonly=on"),
            *("-netdev", f"user,id=net,restrict=on,ipv6=off,guestfwd={relay}"),
            *("-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"),
        ]
        self._console.touch()
        self._qemu = subprocess.Popen(
            ["qemu-system-x86_64", "-nodefaults", "-no-reboot", *options], stdin=subprocess.DEVNULL
        )

    @property
    def console(self):
        return self._console.read_bytes().decode(errors="replace")

    @property
    def has_crashed(self):
        return self._qemu.poll() not in (None, -9)

    def power_off(self):
        self._qemu.kill()
        self._qemu.wait()


class BootingCloud(StandIn):
    """It has room for one running guest, so a new server stops the one before."""

    def __init__(self, image, folder, orchweb_port):
        super().__init__()
        self._image, self._folder, self._orchweb_port = image, folder, orchweb_port
        self.guests = {}
        self.add("flavors", name="m1.small")
        self.add("images", name="debian")

    @property
    def guest(self):
        """The newest."""
        return [*self.guests.values()][-1]

    def answer(self, method, path, query, token, body):
        below = path.strip("/").split("/")[2:]
        match method, below:
            case "POST", ["servers"]:
                status, shown, headers = super().answer(method, path, query, token, body)
                self._boot(self.things["servers"][shown["server"]["id"]])
                return status, shown, headers
            case "POST", ["servers", server_id, "action"]:
                lines = self.guests[server_id].console.splitlines(keepends=True)
                length = body["os-getConsoleOutput"].get("length") or len(lines)
                return 200, {"output": "".join(lines[-length:])}, {}
            case "GET", ["servers", _, "os-interface"]:
                return 200, {"interfaceAttachments": []}, {}
            case "DELETE", ["servers", server_id]:
                self.guests[server_id].power_off()
        return super().answer(method, path, query, token, body)

    def _boot(self, server):
        self._power_off()
        server["os-extended-volumes:volumes_attached"] = []
        self.guests[server["id"]] = Guest(
            self._image, self._folder / server["id"], self._orchweb_port, server
        )

    def _power_off(self):
        for guest in self.guests.values():
            guest.power_off()

    def server_close(self):
        self._power_off()
        super().server_close()

    def eventually(self, condition):
        """Wait, leaving the processor to the guest. If it is in vain, show the end of the console."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            is_over = time.monotonic() > deadline or any(guest.has_crashed for guest in self.guests.values())
            assert not is_over, self.guest.console[-6000:] if self.guests else "No server was created."
            time.sleep(0.25)


class GuestStacks(Stacks):
    """Stacks on the booting cloud."""

    def __init__(self, member, cloud, options):
        super().__init__(member)
        self._cloud, self._options = cloud, options

    def start(self, *args, **kwargs):
        return super().start(*args, options=self._options, **kwargs)

    def wait(self, stack):
        self._cloud.eventually(Run.objects.filter(pk=stack.root_id, operation=None, lease=None).exists)
        return super().wait(stack)
