import re
from pathlib import Path

import orchweb

NEWER = re.compile(
    r"ON CONFLICT DO UPDATE|\bRETURNING\b|DROP COLUMN|\bMATERIALIZED\b|\) STRICT\b|->>"
    r"|IS (?:NOT )?DISTINCT FROM|(?:RIGHT|FULL)(?: OUTER)? JOIN"
    r"|\b(?:unixepoch|jsonb\w*|json_pretty|concat_ws|string_agg|octet_length)\("
)


def test_no_sql_is_newer_than_sqlite_3_34_which_rhel_9_has():
    sources = Path(orchweb.__file__).parent.rglob("*.py")
    found = {path.name: newer for path in sources if (newer := NEWER.findall(path.read_text()))}
    assert found == {}
