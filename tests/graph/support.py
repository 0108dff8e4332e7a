from django.test import override_settings

from tests.support import CASES, PATIENCE, blueprint_in


@override_settings(GRACE_SECONDS=PATIENCE)
def failed_cluster(stacks):
    """Members 1 and 2 of three fail. However busy the machine is, each script gets to answer."""
    return stacks.create(blueprint_in(CASES / "core/failed-script-three-levels-down"))


def without_graphviz(folder):
    """Variables under which `dot` is not found, and pygraphviz fails as it does without its libraries."""
    (folder / "pygraphviz.py").write_text(
        "raise ImportError('libglib-2.0.so.0: cannot open shared object file')"
    )
    return {"PATH": str(folder), "PYTHONPATH": str(folder)}
