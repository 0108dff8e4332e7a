"""The shape of the tree. `make lint` checks the layers."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

import grimp

from tests import CHECKOUT

MAX_MODULES = 16
FLAT_LISTS = {"orchweb/resources/heat", "orchweb/stacks/migrations"}
TWINS = {"Migration", "Resource", "SoftwareConfig", "SoftwareDeployment"}
"""Django dictates the first. The others are models, and name the same things in `resources`."""
SOURCES = sorted(CHECKOUT.glob("orchweb/**/*.py"))


def test_no_package_is_a_pile():
    sizes = Counter(
        str(path.parent.relative_to(CHECKOUT)) for path in [*SOURCES, *CHECKOUT.glob("tests/**/*.py")]
    )
    assert {folder for folder, size in sizes.items() if size > MAX_MODULES} <= FLAT_LISTS


def test_no_modules_import_each_other_in_a_cycle():
    """Imports that are only for types, or that wait until a function is called, count too."""
    graph = grimp.build_graph("orchweb", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_a_class_name_has_one_meaning():
    statements = (node for path in SOURCES for node in ast.parse(path.read_text()).body)
    names = Counter(node.name for node in statements if isinstance(node, ast.ClassDef))
    assert {name for name, count in names.items() if count > 1} <= TWINS


def test_openstacksdk_is_entered_by_its_root():
    """Otherwise two threads that load it at once leave it broken until the process ends."""
    for path in SOURCES:
        before, found, _ = path.read_text().partition("from openstack.")
        assert not found or "import openstack" in before, path
