"""Makes trials of templates that are not the project's: a folder of them, or a manifest."""

import json
from pathlib import Path

from heatclient.common import template_utils
from heatclient.exc import CommandError

from orchweb.hot.collect import as_text, collect, looks_like_template
from orchweb.hot.limits import Limits
from orchweb.resources.catalogue import built_in
from tests.system.judge.cases import Step, Trial

_NEED_A_GUEST = ("Deployment", "WaitCondition", "SwiftSignal")
_BUILT = {name for built in built_in().values() for name in (built.name, *built.former_names)}
_OFFERED = (
    ("image", "cirros"),
    ("flavor", "m1.tiny"),
    ("instance_type", "m1.tiny"),
    ("key", "default"),
    ("subnet", "private-subnet"),
    ("public_net", "public"),
    ("external_net", "public"),
    ("network", "private"),
    ("net_id", "private"),
)
"""For a parameter that is given no value and has such a word in its name, what both clouds have.

Any other text that needs a value gets a word.
"""


def entries_at(path):
    """A manifest is JSON: `sources` with their `folder`, and `entries` as docs/testing.md lists them."""
    if path.is_dir():
        for file in sorted(path.rglob("*.yaml")):
            if looks_like_template(as_text(file.read_bytes())):
                yield str(file.relative_to(path).with_suffix("")), file, [], {}
        return
    manifest = json.loads(path.read_text())
    for entry in manifest["entries"]:
        if folder := manifest["sources"][entry["source"]].get("folder"):
            home = path.parent / folder
            environments = [
                path.parent / name[1:] if name.startswith("@") else home / name
                for name in entry.get("environments", ())
            ]
            yield entry["name"], home / entry["template"], environments, entry.get("parameters", {})


def trial_of(name, template_path, environments, parameters):
    """The trial, or the reason that the peer cannot hold it."""
    if _names_a_url(template_path, environments):
        return "it names a URL, which Heat or its client would fetch"
    try:
        files, template = template_utils.get_template_contents(str(template_path))
        more, environment = template_utils.process_multiple_environments_and_files(
            list(map(str, environments))
        )
    except (CommandError, OSError, ValueError) as error:
        return f"Heat's client cannot read it: {error}"
    template = json.loads(json.dumps(template, default=str))
    plausible = {
        key: value for key, value in _plausible(template.get("parameters") or {}) if key not in parameters
    }
    for key in plausible:  # They may allow only the names of the author's cloud.
        template["parameters"][key].pop("constraints", None)
    request = {
        "template": template,
        "files": {key: as_text(text) if isinstance(text, bytes) else text for key, text in files.items()}
        | {key: as_text(text) if isinstance(text, bytes) else text for key, text in more.items()},
        "environment": environment,
        "parameters": plausible | parameters,
    }
    trial = Trial(f"outside/{name}", [Step("create", "create", request, is_good=None)])
    mapped = set(environment.get("resource_registry", ()))
    for type_name in sorted(trial.type_names - mapped):
        if any(word in type_name for word in _NEED_A_GUEST):
            return "it waits for a guest, and none boots"
        if type_name.count("::") > 1 and type_name not in _BUILT:
            return f"orchweb does not build {type_name}"
    return trial


def _names_a_url(template_path, environments):
    asked = []

    def read(name):
        asked.append(name)
        return Path(name).read_bytes() if Path(name).is_file() else None

    bundle = collect(read, str(template_path), list(map(str, environments)), Limits())
    return any(":/" in name for name in asked) or any("base_url" in text for text in bundle.files.values())


def _plausible(declared):
    for name, body in declared.items():
        value = next((value for word, value in _OFFERED if word in name.lower()), None)
        value = value or ("Plausible12" if "default" not in body else None)
        if value and body.get("type") == "string":
            yield name, value
