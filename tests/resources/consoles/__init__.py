"""Consoles of Debian 12 guests with cloud-init 22.4.2, without their tables of addresses."""

from pathlib import Path

from orchweb.cloud.local.services.servers import Servers


def recorded(name):
    return (Path(__file__).parent / f"{name}.txt").read_bytes().decode()


def give_console(monkeypatch, output):
    """Have the local cloud's servers show a text, or what a function of the server gives. Lists the reads."""
    reads = []

    def console_log(self, body, fields):
        reads.append(body["name"])
        return {"output": output(body) if callable(output) else output}

    monkeypatch.setattr(Servers, "console_log", console_log)
    return reads
