"""The form that creates a stack."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from posixpath import basename
from typing import Any

from django import forms
from django.conf import settings
from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.apply.transitions import DEFAULT_TIMEOUT_MINS
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import with_operator_environments
from orchweb.hot.collect import as_payload, collect
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.secrets import Secrets
from orchweb.stacks.clouds import CloudSummary
from orchweb.web.editing.versions import Version
from orchweb.web.forms.fields import CODE, names_in
from orchweb.web.forms.files import FilesForm
from orchweb.web.forms.parameters import PREFIX, ParameterForm, key_of
from orchweb.web.uploads.attachments import Attachments
from orchweb.web.uploads.paths import name_from, path_from
from orchweb.web.uploads.placement import beside

PASTED_TEMPLATE, PASTED_ENVIRONMENT = "pasted-template.yaml", "pasted-environment.yaml"
LONGEST_MINUTES = 365 * 24 * 60
_FORGOTTEN = "held a secret, and was forgotten once the stack was made. Add it again"
_SAMPLE = """\
heat_template_version: 2021-04-16
resources:
  greeting:
    type: OS::Heat::Value
    properties: {value: hello}"""


def _code(rows: int, placeholder: str = "") -> forms.Textarea:
    return forms.Textarea({"rows": rows, "placeholder": placeholder, "spellcheck": "false", "wrap": "off"})


class Usage(Struct, frozen=True):
    """Which of the attached files a stack would be built from, by their paths."""

    root: str
    environments: list[str]
    unused: list[str]

    @property
    def rivals(self) -> list[str]:
        """One of these may be the root that was meant."""
        return [path for path in self.unused if basename(path) == basename(self.root)]


class StackForm(FilesForm):
    name = forms.CharField(widget=forms.TextInput(CODE))
    cloud = forms.CharField(help_text="A stack stays on its cloud.", required=False, widget=forms.Select)
    rehearse = forms.BooleanField(
        help_text="Run on the simulated cloud, assume whatever it lacks, and run no script.", required=False
    )
    template = forms.CharField(
        label="Pasted template",
        help_text="A pasted template is the root. It can refer to the files above.",
        required=False,
        strip=False,
        widget=_code(8, _SAMPLE),
    )
    environments = forms.CharField(
        label="Environment files",
        help_text="Names of files above, one a line. Later ones win.",
        required=False,
        widget=_code(2),
    )
    environment = forms.CharField(
        label="Pasted environment",
        help_text="It is applied last.",
        required=False,
        strip=False,
        widget=_code(4, "parameter_defaults:\n  flavor: m1.small"),
    )
    parameters = forms.CharField(
        label="Parameters as text",
        help_text="One name=value a line. These win over any environment, and the fields above over these.",
        required=False,
        widget=_code(3),
    )
    timeout_mins = forms.IntegerField(
        label="Time limit, in minutes",
        help_text="An operation on the stack fails if it takes longer.",
        required=False,
        min_value=1,
        max_value=LONGEST_MINUTES,
        widget=forms.TextInput(CODE | {"inputmode": "numeric", "placeholder": DEFAULT_TIMEOUT_MINS}),
    )
    strict = forms.BooleanField(
        help_text="Refuse what would be a warning, and fail a nested stack whose output breaks.",
        required=False,
    )

    def __init__(self, attachments: Attachments, data: Any = None, *, finished: bool = True) -> None:
        """Until it is `finished`, a form needs no name and no template."""
        super().__init__(attachments, data)
        self._finished = finished

    @classmethod
    def to_keep(cls, data: Mapping[str, Any]) -> dict[str, str]:
        return super().to_keep(data) | {key: data[key] for key in data if key.startswith(PREFIX)}

    def without(self, secrets: Secrets) -> tuple[dict[str, str], Attachments]:
        """What may outlast the stack's create: what that used, but for each field and file with a secret.

        Nothing has read the unused files or the history of the files for secrets, so those go too.
        """
        assert self.blueprint
        assert self.parameter_form
        given, root = self.cleaned_data, self.cleaned_data["root"]
        marked = {file for file, *_ in secrets.spans}
        texts = self.blueprint.files
        hiding = {name for name, text in texts.items() if name in marked or secrets.holds_secret(text)}
        plain = {
            name
            for name, field in self.parameter_form.fields.items()
            if not (field.secret or name in secrets.names)
        }
        fields = super().to_keep(self.data)
        for key in map(key_of, plain):
            if not secrets.holds_secret(typed := self.data.get(key, "")):
                fields[key] = typed
        lines = (f"{name}={value}" for name, value in given["parameters"].items() if name in plain)
        fields["parameters"] = "\n".join(line for line in lines if not secrets.holds_secret(line))
        for field, pasted in (("template", PASTED_TEMPLATE), ("environment", PASTED_ENVIRONMENT)):
            if pasted in map(basename, hiding):
                fields[field] = ""
        # Without the root, one of the templates that it holds would be taken for it.
        listed = hiding if self.blueprint.template in hiding else texts
        files, paths = self.attachments.files, {name: path_from(root, name) for name in listed}
        used = {name: path for name, path in paths.items() if path in files}
        return fields, Attachments(
            {path: _FORGOTTEN if name in hiding else files[path] for name, path in used.items()}
        )

    def offer(self, clouds: Sequence[CloudSummary]) -> None:
        self.fields["cloud"].initial = next(cloud.name for cloud in clouds if cloud.is_default)
        self.fields["cloud"].widget.choices = [
            (cloud.name, cloud.name if cloud.auth_url else f"{cloud.name} (simulated)") for cloud in clouds
        ]

    def clean_parameters(self) -> dict[str, str]:
        parameters = {}
        for number, line in enumerate(self.cleaned_data["parameters"].split("\n"), 1):
            name, equals, value = line.partition("=")
            if equals and name.strip():
                parameters[name.strip()] = value.strip()
            elif line.strip():
                raise forms.ValidationError(f"Line {number} is not of the form name=value.")
        return parameters

    def clean(self) -> None:
        data, files = self.cleaned_data, self.attachments.files
        if not self._finished:
            self.errors.pop("name", None)
            if data.get("root") not in files:  # The root has just been removed.
                data["root"] = ""
        if "template" in self.errors or data["template"].strip():
            data["root"] = (
                self._home_of(data.get("template", ""), self.attachments.likely_root or "") + PASTED_TEMPLATE
            )
        elif not files:
            data["root"] = None
            if self._finished and not self.attachments.problems:
                self.add_error("template", "Attach a template, or paste one here.")
        else:
            self.require_root()

    def _home_of(self, pasted: str, root: str) -> str:
        return beside(root, pasted, self.attachments.files)

    @cached_property
    def blueprint(self) -> Blueprint | None:
        """As much as is valid of what was entered. None until there is a root template."""
        if not self.is_bound or "template" in self.errors or not self.cleaned_data.get("root"):
            return None
        sources = self._sources[0]
        typed = self._parameters_of(sources).read(self.data)
        given = {name: value for name, value in typed.items() if value is not None}
        return replace(sources, parameters={**self.cleaned_data.get("parameters", {}), **given})

    @cached_property
    def parameter_form(self) -> ParameterForm | None:
        if self.blueprint is None:
            return None
        given = self.blueprint.parameters
        typed = {name: value for name, value in given.items() if self.data.get(key_of(name))}
        return self._parameters_of(replace(self.blueprint, parameters=typed))

    @staticmethod
    def _parameters_of(blueprint: Blueprint) -> ParameterForm:
        whole = with_operator_environments(blueprint, settings.ENVIRONMENT_DIR, settings.LIMITS)
        return ParameterForm(Version(whole))

    @property
    def spare_values(self) -> dict[str, str]:
        """What was typed for parameters that have no field just now, as while the root does not parse."""
        fields = self.parameter_form.fields if self.parameter_form else {}
        spare = {key for key in self.data if key.startswith(PREFIX)} - set(map(key_of, fields))
        return {key: text for key, text in self.data.items() if text and key in spare}

    @property
    def usage(self) -> Usage | None:
        return self._sources[1] if self.blueprint else None

    @cached_property
    def _sources(self) -> tuple[Blueprint, Usage]:
        """Only the files that are used, named relative to the root template's folder."""
        given, files = self.cleaned_data, dict(self.attachments.files)
        environments = [name for name in names_in(self.data.get("environments", "")) if name in files]
        if given["template"].strip():
            files[given["root"]] = given["template"].replace("\r\n", "\n").encode()
        if given.get("environment", "").strip():
            environments.append(self._home_of(given["environment"], given["root"]) + PASTED_ENVIRONMENT)
            files[environments[-1]] = given["environment"].replace("\r\n", "\n").encode()
        relative = {path: name_from(given["root"], path) for path in files}
        root, names = relative[given["root"]], [relative[path] for path in environments]
        missing = []

        def read(name: str) -> bytes | None:
            if (content := files.get(path_from(given["root"], name))) is None:
                missing.append(name)
            return content

        used = dict(collect(read, root, names, settings.LIMITS).files)
        unused = self.attachments.files.keys() - {path_from(given["root"], name) for name in used}
        # Validation can suggest only a file that it is given.
        for near in filter(None, (nearest(name, relative.values(), cutoff=0.85) for name in missing[:20])):
            used.setdefault(near, as_payload(read(near) or b""))
        return Blueprint(used, root, names, strict=given["strict"]), Usage(
            given["root"], environments, sorted(unused)
        )
