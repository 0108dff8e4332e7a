"""Writes the same parts as one template, or as a tree of them."""

import json
from collections import defaultdict
from itertools import groupby, pairwise

from tests.system.safety.changes import Dice
from tests.system.safety.parts import NODE, STAGES, Ref, node_template, parts_of

FLAT = dict.fromkeys(STAGES, ())
"""A layout gives each stage its home: the names of the nested stacks that lead to it."""


def nested(dice, stages=STAGES, home=()):
    """Each template holds a run of stages with no gap, so that no two need each other."""
    if len(stages) < 2 or len(home) == 3:
        return dict.fromkeys(stages, home)
    cuts = sorted(dice.sample(range(1, len(stages)), min(len(stages) - 1, 1 if home else 3)))
    layout = {}
    for start, end in pairwise([0, *cuts, len(stages)]):
        run = stages[start:end]
        if dice.chance(0.35 if home else 0.8):
            layout |= nested(dice, run, (*home, f"from_{run[0]}"))
        else:
            layout |= dict.fromkeys(run, home)
    return layout


def outline(layout, depth=0):
    """The stages in order, with each nested stack in brackets."""
    words = []
    for inner, stages in groupby(layout, lambda stage: layout[stage][depth : depth + 1]):
        part = {stage: layout[stage] for stage in stages}
        words.append(f"[{outline(part, depth + 1)}]" if inner else " ".join(part))
    return " ".join(words)


def request_for(design, layout, prefix, addresses=()):
    """The fields of a request to create, update or preview. The stack has resources at `addresses`."""
    tree = _Tree(
        design, nested(Dice(design.housing)) if design.housing and layout != FLAT else layout, prefix
    )
    templates, wanted = tree.templates, {_stem(place[-1]): ".".join(place) for place in tree.places.values()}
    moves = {old: new for old in addresses if (new := wanted.get(_stem(old.rpartition(".")[2]), old)) != old}
    files = {_file(home): template for home, template in templates.items()} | {NODE: node_template()}
    texts = {
        name: json.dumps({"heat_template_version": "2021-04-16", **template}, indent=1)
        for name, template in files.items()
    }
    fields = {"template_name": _file(()), "template": texts.pop(_file(())), "files": texts}
    return fields | ({"moves": moves} if moves else {})


def _stem(name):
    return name.partition("_m_")[0]


def _file(home):
    return f"{'.'.join(home) or 'main'}.yaml"


class _Tree:
    def __init__(self, design, layout, prefix):
        self.templates = defaultdict(lambda: {"parameters": {}, "resources": {}, "outputs": {}})
        parts = parts_of(design, prefix)
        self.places = {
            part.label: (
                *layout[part.stage],
                f"{part.label}_v{design.renames[part.label]}_m_{design.housing}",
            )
            for part in parts
        }
        for part in parts:
            place = self.places[part.label]
            self._resource(place).update(type=part.type, properties=self._filled(part.properties, place[:-1]))
            if part.update_policy:
                self._resource(place)["update_policy"] = part.update_policy
            for label in part.after:
                self._order(place, self.places[label])

    def _resource(self, place):
        """The definition at a place, which is a nested stack until it is given another type."""
        if len(place) > 1:
            self._resource(place[:-1])
        blank = {"type": _file(place), "properties": {}, "depends_on": []}
        return self.templates[place[:-1]]["resources"].setdefault(place[-1], blank)

    def _order(self, later, earlier):
        """`depends_on` goes in the innermost template that holds both."""
        depth = next(depth for depth, name in enumerate(later) if name != earlier[depth])
        if earlier[depth] not in (needs := self._resource(later[: depth + 1])["depends_on"]):
            needs.append(earlier[depth])

    def _filled(self, value, home):
        match value:
            case Ref():
                return self._read(value, home)
            case dict():
                return {key: self._filled(item, home) for key, item in value.items()}
            case list():
                return [self._filled(item, home) for item in value]
        return value

    def _read(self, ref, home):
        """A value comes up through outputs, and down through parameters."""
        place, key = self.places[ref.label], "_".join(map(str, (ref.label, *ref.path)))
        if place[:-1] == home:
            return {"get_attr": [place[-1], *ref.path]} if ref.path else {"get_resource": place[-1]}
        if place[: len(home)] == home:
            child = place[: len(home) + 1]
            self.templates[child]["outputs"][key] = {"value": self._read(ref, child)}
            return {"get_attr": [child[-1], key]}
        self.templates[home]["parameters"][key] = {"type": "string"}
        self._resource(home)["properties"][key] = self._read(ref, home[:-1])
        return {"get_param": key}
