"""A real Neovim, set up as docs/authoring.md says."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests import CHECKOUT
from tests.authoring.assist.support import SHOP, save
from tests.cli.support import ORCHWEB
from tests.support import PATIENCE


def test_neovim_gets_every_service(tmp_path):
    [set_up] = re.findall(r"```lua\n(.*?)```", (CHECKOUT / "docs/authoring.md").read_text(), re.DOTALL)
    files = {name: text.replace("\n", "\r\n") for name, text in SHOP.items()}
    project = "roots: [{template: main.yaml, environments: [env.yaml]}]\n"
    save(tmp_path, files | {"orchweb.yaml": project, "init.lua": set_up})
    homes = {f"XDG_{kind}_HOME": str(tmp_path / ".home") for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([str(Path(ORCHWEB).parent), os.environ["PATH"]])
    first, script = map(Path(__file__).with_name, ("old_neovim.lua", "session.lua"))
    arguments = ["--headless", "-n", "--cmd", f"luafile {first}", "-u", "init.lua", "-S", script]
    subprocess.run(
        [os.environ["TEST_NEOVIM"], *arguments],
        cwd=tmp_path,
        env=os.environ | homes | {"PATH": path},
        stdin=subprocess.DEVNULL,
        timeout=3 * PATIENCE,
        check=True,
    )

    seen = json.loads((tmp_path / "seen.json").read_text())
    assert "failure" not in seen, seen["failure"]
    assert any("disks" in heading for heading in seen["outline"])
    assert "How large it is." in seen["hover"]
    assert "[1, 1, 1]" in seen["hover"]
    assert seen["definition"][0] == "parts/disk.yaml"
    assert seen["definition"][1].startswith("size: {value")
    assert seen["references"] == 4
    assert seen["diagnostic"] == ["unknown-parameter", "get_param"]
    fixed = "description: {list_join: [🙂, [{get_param: tier}]]}"
    added = f"properties:\r\n      {fixed}\r\n      volume_type: fast\r\n"
    disk = files["parts/disk.yaml"].replace("properties:\r\n", added)
    for name, text in (("parts/disk.yaml", disk), ("env.yaml", files["env.yaml"])):
        assert (tmp_path / name).read_bytes().decode() == text.replace("tier", "speed")
