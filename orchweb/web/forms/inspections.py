"""The forms about someone else's Heat. Credentials that are typed in are never sent back."""

from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import Any

from django import forms
from django.conf import settings

from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading
from orchweb.heat.reasons.pasted import LONGEST_PASTE
from orchweb.hot.bundle import Bundle
from orchweb.hot.collect import as_text, collect
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.values import Value
from orchweb.web.forms.fields import CODE, WRITE_ONLY, WriteOnlyTextarea
from orchweb.web.forms.files import FilesForm
from orchweb.web.uploads.paths import name_from, path_from


class CheckoutForm(FilesForm):
    def clean(self) -> None:
        if self.attachments.questions:
            self.add_error(None, "Say where each of your files belongs.")
        elif self.attachments.problems:
            self.add_error(None, "Some of your files were refused.")
        elif self.attachments.files:
            self.require_root()

    def read(self, name: str) -> bytes | None:
        """A file, by its name from the root template's folder."""
        return self.attachments.files.get(path_from(self.cleaned_data["root"], name))

    def blueprint(self, environments: Sequence[str]) -> Blueprint:
        root = self.cleaned_data["root"]
        template, *names = (name_from(root, path) for path in (root, *environments))
        return Blueprint(collect(self.read, template, names, settings.LIMITS).files, template, names)

    def environments_like(self, deployed: Mapping[str, Value]) -> list[str] | None:
        """Those chosen, or else those like Heat's in name and then in content. None if that is unclear."""
        offered = self.attachments.environments
        if chosen := self.cleaned_data["environments"]:
            return list(chosen)
        bundle = Bundle({path: as_text(self.attachments.files[path]) for path in offered}, settings.LIMITS)
        found = []
        for key, data in deployed.items():
            most = max((_likeness(path, key) for path in offered), default=0)
            fitting = [path for path in offered if most and _likeness(path, key) == most]
            if len(fitting) > 1:
                same = [
                    path
                    for path in fitting
                    if (parsed := bundle.parsed(path)) and _settings(parsed.data) == _settings(data)
                ]
                if not same:
                    self.add_error("environments", f"Heat's {key} may be any of {listed(fitting)}. Choose.")
                    return None
                fitting = same
            found += fitting[:1]
        return found or (offered if len(offered) == 1 else [])

    def checkout_for(self, reading: Reading) -> Blueprint | None:
        """The files, as the stack would use them. None, with an error, if the user must choose."""
        from orchweb.heat.inspection.sources.checkout import with_deployed_templates  # slow to import
        from orchweb.heat.inspection.sources.deployed import Deployed

        environments = self.environments_like(Deployed(reading, settings.LIMITS).environment_files)
        if environments is None:
            return None
        return with_deployed_templates(self.read, self.blueprint(environments), reading, settings.LIMITS)


def _likeness(path: str, key: str) -> int:
    """How many steps two paths share at their ends."""
    pairs = zip(reversed(path.split("/")), reversed(key.split("/")), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _settings(environment: Value) -> Value:
    """Heat's client rewrites the registry, and sends the rest as it is."""
    sections = environment if isinstance(environment, dict) else {}
    return sections.get("parameters"), sections.get("parameter_defaults")


class InspectForm(CheckoutForm):
    stack = forms.CharField(label="The stack's name or id", max_length=600, widget=forms.TextInput(CODE))
    cloud = forms.ChoiceField(label="One of this project's clouds", required=False)
    clouds_yaml = forms.CharField(
        label="A clouds.yaml", required=False, strip=False, widget=WriteOnlyTextarea(rows=5)
    )
    entry = forms.CharField(help_text="Which of the file's clouds, if it has several.", required=False)
    endpoint = forms.CharField(
        label="Or Heat's address",
        help_text="Such as https://heat.example.com:8004/v1/PROJECT_ID",
        required=False,
        widget=forms.TextInput(CODE),
    )
    token = forms.CharField(
        help_text="For that address. The command openstack token issue prints one.",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off", WRITE_ONLY: True}),
    )
    keep = forms.BooleanField(label="Keep the files that the copy has, unless I add others", required=False)

    def __init__(self, clouds: Collection[str], *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.has_clouds = bool(clouds)
        field = self.fields["cloud"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", "None: use what is below"), *((name, name) for name in clouds)]

    def clean(self) -> None:
        super().clean()
        if not any(self.cleaned_data.get(name, "").strip() for name in ("cloud", "clouds_yaml", "endpoint")):
            self.add_error(None, "Say how to reach Heat: by a cloud, a clouds.yaml, or its address.")


class LocateForm(CheckoutForm):
    reason = forms.CharField(
        label="Status reason",
        help_text="From a ticket, a log or the client's table. It may be wrapped or cut short.",
        max_length=LONGEST_PASTE,
        widget=forms.Textarea(
            CODE | {"rows": 5, "placeholder": "Resource CREATE failed: Error: resources.…"}
        ),
    )

    def clean(self) -> None:
        super().clean()
        if not (self.attachments.files or self.attachments.problems):
            self.add_error(None, "Add the stack's templates, which the reason is to be followed through.")
