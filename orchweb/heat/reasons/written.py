"""Finds where the files spell a name that a reason gives. Names come without their white space."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.heat.reasons.text import compact
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.values import Value, parts_of

Entry = tuple[SourceRef, Value]
_PROPERTY_PATH = re.compile(r"\.(Properties|Metadata|UpdatePolicy)(.*)", re.IGNORECASE)


class Region(Struct, frozen=True, dict=True):
    """Where a reason's subject may be written: a stack's template, or a part of one resource in it."""

    stack: StackNode
    node: ResourceNode | None = None
    at: Path = ()

    @property
    def top(self) -> SourceRef:
        return self.node.definition.source.below(self.at) if self.node else self.stack.template.source

    @cached_property
    def entries(self) -> list[Entry]:
        return list(_walk(self.top, _data_at(self.top)))

    @cached_property
    def settings(self) -> list[Entry]:
        """The entries of the environments."""
        tree = self.stack.tree
        documents = filter(None, map(tree.bundle.parsed, tree.blueprint.environments))
        return [entry for document in documents for entry in _walk(document.top, document.data)]


Finder = Callable[..., Iterable[SourceRef]]
"""Takes a `Region`, and the names that a wording holds."""


def path_in(dotted: str) -> Path:
    return tuple(int(index) if index else key for index, key in re.findall(r"\[(\d+)\]|([^.\[\]]+)", dotted))


def _data_at(source: SourceRef) -> Value:
    data = source.document.data
    try:
        for step in source.path:
            data = data[step]
    except (LookupError, TypeError):
        return None
    return data


def _walk(source: SourceRef, data: Value) -> Iterator[Entry]:
    if source.path:
        yield source, data
    for step, item in parts_of(data):
        yield from _walk(source / step, item)


def _is(written: Value, name: str) -> bool:
    return isinstance(written, str | int) and compact(str(written)) == name


def _names(listing: str) -> list[str]:
    """From `a,b`, or from Python's spelling of a list or a set."""
    return re.findall(r"'([^']+)'", listing) or listing.split(",")


def _keys(source: SourceRef, *names: str) -> list[SourceRef]:
    data = _data_at(source)
    return [source / key for key in data if compact(str(key)) in names] if isinstance(data, dict) else []


def _calls(region: Region, *functions: str) -> Iterator[tuple[SourceRef, list[Value]]]:
    for source, argument in region.entries:
        if source.path[-1] in functions and argument:
            yield source, argument if isinstance(argument, list) else [argument]


def _declared(region: Region, section: str, *names: str) -> list[SourceRef]:
    return [] if region.node else _keys(region.top / section, *names)


def _definitions(region: Region, section: str = "resources") -> list[SourceRef]:
    if region.node:
        return [region.node.definition.source] if section == "resources" else []
    data = _data_at(region.top / section)
    return [region.top / section / name for name in data] if isinstance(data, dict) else []


def section(region: Region, name: str) -> list[SourceRef]:
    return [] if region.node else _keys(region.top, name)


def version(region: Region, name: str) -> list[SourceRef]:
    return [source for source in section(region, "heat_template_version") if _is(_data_at(source), name)]


def resource(region: Region, name: str) -> list[SourceRef]:
    if region.node:
        return [region.node.definition.source] if _is(region.node.definition.name, name) else []
    return _declared(region, "resources", name)


def first_resource(region: Region, listing: str) -> list[SourceRef]:
    return _declared(region, "resources", *_names(listing))[:1]


def resource_key(region: Region, name_and_key: str) -> list[SourceRef]:
    return [
        source / key
        for source in _definitions(region)
        for key in ("type", "properties", "metadata", "depends_on", "update_policy", "deletion_policy")
        if compact(f"{source.path[-1]}{key}") == name_and_key
    ]


def keyword(region: Region, listing: str, kind: str = "resource") -> list[SourceRef]:
    return [key for source in _definitions(region, f"{kind}s") for key in _keys(source, *_names(listing))]


def resource_with(key: str) -> Finder:
    """Finds the resources that give one of their own keys the named value."""

    def find(region: Region, value: str) -> list[SourceRef]:
        return [source / key for source in _definitions(region) if _is(_data_at(source / key), value)]

    return find


def lacking_key(region: Region, kind: str, key: str) -> list[SourceRef]:
    return [source for source in _definitions(region, f"{kind.lower()}s") if not _keys(source, key.lower())]


def cycle(region: Region, graph: str) -> list[SourceRef]:
    """Heat lists what it could not order, which includes whatever only follows the cycle."""
    needs = {
        name: set(re.findall(r'(?<!Stack)"([^"]+)"(?=[\[,]|Stack|$)', needed))
        for name, needed in re.findall(r'[{,]\w+"([^"]+)"[^{}]*:\{([^{}]*)\}', graph)
    }
    while outside := needs.keys() - set().union(*needs.values()):
        needs = {name: needed for name, needed in needs.items() if name not in outside}
    found = _declared(region, "resources", *needs)
    return found[:1] if len(found) == len(needs) else []


def reference(region: Region, name: str, holder: str) -> list[SourceRef]:
    """`holder` is `unknown`, a resource that depends on the name, or the path to a call in a resource."""
    found = [
        source for source, names in _calls(region, "get_resource", "get_attr", "Ref") if _is(names[0], name)
    ]
    if holder == "unknown":
        return found
    if path := _PROPERTY_PATH.search(holder):
        owners = resource(region, holder[: path.start()].removeprefix("resources."))
        found = [source for source in found if any(is_within(source, owner) for owner in owners)]
        exact = [owner.below((path[1].lower(), *path_in(path[2]))) for owner in owners]
        return [source for source in found if any(is_within(source, at) for at in exact)] or found
    for owner in resource(region, holder):
        at = owner / "depends_on"
        needed = [source for source, item in _walk(at, _data_at(at)) if _is(item, name)]
        return needed[:1] or [source for source in found if is_within(source, owner)]
    return []


def attribute(region: Region, *names: str) -> list[SourceRef]:
    wanted = "".join(names)
    calls = _calls(region, "get_attr", "Fn::GetAtt")
    return [source for source, steps in calls if compact("".join(map(str, steps[:2]))) == wanted]


def member(region: Region, name: str, group: str) -> list[SourceRef]:
    return [
        source
        for source, steps in _calls(region, "get_attr")
        if _is(steps[0], group)
        and f"{compact('.'.join(map(str, steps[1:2])))}.".startswith(f"resource.{name}.")
    ]


def function(region: Region, name: str) -> list[SourceRef]:
    return [source for source, _ in _calls(region, name)]


def own_property(region: Region, listing: str) -> list[SourceRef]:
    """The first of some properties, in the resource that the reason's path has led to."""
    return _keys(region.top / "properties", *_names(listing))[:1] if region.node and not region.at else []


def any_property(region: Region, name: str) -> list[SourceRef]:
    sources = [] if region.at else _definitions(region)
    return [key for source in sources for key in _keys(source / "properties", name)]


def properties_of(region: Region, listing: str, name: str) -> list[SourceRef]:
    owners = resource(region, name)
    return [key for owner in owners for key in _keys(owner / "properties", *_names(listing))[:1] or [owner]]


def property_in_words(region: Region, name: str, words: str) -> list[SourceRef]:
    """Before Liberty, the words that follow a resource's name start with that of its property."""
    found = []
    for owner in resource(region, name):
        given = _data_at(owner / "properties")
        keys = [key for key in given if words.startswith(compact(key))] if isinstance(given, dict) else []
        found.append(owner / "properties" / max(keys, key=len) if keys else owner / "properties")
    return found


def property_path(region: Region, name: str, dotted: str) -> list[SourceRef]:
    return [owner.below(("properties", *path_in(dotted))) for owner in resource(region, name)]


def parameter(region: Region, listing: str) -> list[SourceRef]:
    return _declared(region, "parameters", *_names(listing))[:1]


def refused_parameter(region: Region, name: str) -> list[SourceRef]:
    """A value that a parent gives is refused where the parent gives it."""
    if region.node:
        return own_property(region, name) if region.node.child else []
    parent = region.stack.parent
    return (own_property(Region(parent.stack, parent), name) if parent else []) or parameter(region, name)


def parameter_key(region: Region, key: str, name: str) -> list[SourceRef]:
    return [source / key for source in parameter(region, name)]


def parameter_type(region: Region, name: str) -> list[SourceRef]:
    return [at / "type" for at in _definitions(region, "parameters") if _is(_data_at(at / "type"), name)]


def missing_parameter(region: Region, name: str) -> list[SourceRef]:
    """Heat has the same words for a parameter with no value, and for reading one that is not declared."""
    if any(_is(declared, name) for declared in region.stack.template.parameters):
        return parameter(region, name)
    return [source for source, steps in _calls(region, "get_param") if _is(steps[0], name)]


def grouped_parameter(region: Region, name: str) -> list[SourceRef]:
    listed = (entry for entry in region.entries if entry[0].path[:3:2] == ("parameter_groups", "parameters"))
    return [source for source, item in listed if _is(item, name)][-1:]


def setting(section: str) -> Finder:
    """Finds a name in one section of the environments, which only the root has."""

    def find(region: Region, name: str) -> list[SourceRef]:
        entries = [] if region.node or region.stack.parent else region.settings
        return [at for at, _ in entries if at.path[:-1] == (section,) and _is(at.path[-1], name)]

    return find


def merge_strategy(region: Region, name: str, file: str = "") -> list[SourceRef]:
    found = list(setting("parameter_merge_strategies")(region, name))
    return [source for source in found if _same_file(source.file, file)] or found


def environment_section(region: Region, name: str) -> list[SourceRef]:
    return [source for source, _ in region.settings if len(source.path) == 1 and _is(source.path[0], name)]


def registry_rule(region: Region, listing: str) -> list[SourceRef]:
    rules = (entry for entry in region.settings if {"hooks", "restricted_actions"} & set(entry[0].path))
    return [source for source, item in rules if any(_is(item, name) for name in _names(listing))]


def _registry(region: Region) -> list[Entry]:
    return [entry for entry in region.settings if entry[0].path[0] == "resource_registry"]


def resource_type(region: Region, name: str) -> list[SourceRef]:
    used = [source for source, item in region.entries if source.path[-1] == "type" and _is(item, name)]
    return used or [source for source, item in _registry(region) if _is(item, name)]


def facade(region: Region, name: str) -> list[SourceRef]:
    """The line that has a template stand in for a type."""
    return [source for source, item in _registry(region) if _is(source.path[-1], name) and item][-1:]


def file(region: Region, url: str) -> list[SourceRef]:
    users = [entry for entry in region.entries if entry[0].path[-1] in ("type", "get_file")]
    bundle = region.stack.tree.bundle
    return [
        source
        for source, item in (*users, *_registry(region))
        if isinstance(item, str) and _same_file(bundle.name_of(item, source.file), url)
    ]


def _same_file(name: str, url: str) -> bool:
    """Heat's client makes a URL of each name, on a machine where the files may have been anywhere."""
    return f"/{url}".endswith("/" + re.sub(r"^(\.\./|/)+", "", compact(name)))


def condition(region: Region, name: str, dotted: str = "") -> list[SourceRef]:
    return [source.below(path_in(dotted)) for source in _declared(region, "conditions", name)]


def condition_use(region: Region, name: str) -> list[SourceRef]:
    def takes_condition(path: Path) -> bool:
        is_own = path[-1] == "condition" and len(path) == 3
        return is_own or path[-1] == "not" or path[-2:] == ("if", 0) or path[-2:-1] in (("and",), ("or",))

    return [source for source, item in region.entries if _is(item, name) and takes_condition(source.path)]


def output(region: Region, name: str) -> list[SourceRef]:
    return [source / "value" for source in _declared(region, "outputs", name)]


def is_within(inner: SourceRef, outer: SourceRef) -> bool:
    return inner.document is outer.document and inner.path[: len(outer.path)] == outer.path
