import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.cli.support import Site
from tests.support import eventually
from tests.system.trust.secrets.stored_in_the_clear import DUMPS, EMPTIED, FOLDER, KEY, REFUSAL, STACKS

with tempfile.TemporaryDirectory() as folder:
    site = Site(Path(folder), embedded=True, ORCHWEB_SECRET_KEY=KEY)
    with site.serving():
        for name, fields in STACKS.items():
            site.api("POST", "/stacks", json={"stack_name": name, **fields}).raise_for_status()
        [job] = eventually(
            lambda: site.api("GET", "/software_deployments?server_id=elsewhere").json()[
                "software_deployments"
            ]
        )
        failure = {"status": "FAILED", "status_reason": REFUSAL}
        site.api("PUT", f"/software_deployments/{job['id']}", json=failure).raise_for_status()
        eventually(lambda: "PROGRESS" not in site.api("GET", "/stacks").text)
        named, emptied, deleted = (
            site.api("GET", f"/stacks/{name}").json()["stack"]["id"]
            for name in ("named", "emptied", "deleted")
        )
        site.api("PUT", f"/stacks/emptied/{emptied}", json=EMPTIED).raise_for_status()
        site.api("DELETE", f"/stacks/deleted/{deleted}").raise_for_status()
        site.api("POST", f"/stacks/named/{named}/snapshots", json={}).raise_for_status()
        eventually(lambda: "PROGRESS" not in site.api("GET", "/stacks").text)
    for dump, file in DUMPS.items():
        with closing(sqlite3.connect(site.data / file)) as database:
            (FOLDER / dump).write_text("\n".join(database.iterdump()) + "\n")
