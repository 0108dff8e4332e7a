"""The forms about someone else's Heat. Credentials that are typed in are never sent back."""

from collections.abc import Collection, Sequence
from typing import Any

from django import forms
from django.conf import settings

from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.reasons.pasted import LONGEST_PASTE
from orchweb.hot.collect import collect
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.web.forms.fields import CODE, WriteOnlyTextarea, names_in
from orchweb.web.forms.uploads import Attachments, name_from, path_from


class CheckoutForm(forms.Form):
    template = forms.CharField(
        label="Root template",
        help_text="Needed only if several of the files could be the root.",
        required=False,
        widget=forms.TextInput(CODE),
    )
    environments = forms.CharField(
        help_text="One to a line, in the order of -e. Needed only if the files have several.",
        required=False,
        widget=forms.Textarea(CODE | {"rows": 2}),
    )

    def __init__(self, data: Any = None, attachments: Attachments | None = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.attachments = attachments or Attachments()

    def clean(self) -> None:
        attachments, data = self.attachments, self.cleaned_data
        for problem in attachments.problems:
            self.add_error(None, problem)
        data["environments"] = names_in(data.get("environments", ""))
        if attachments.files and not data.get("template"):
            data["template"] = attachments.likely_root
            if not data["template"]:
                hint = suggest("", attachments.possible_roots, "files")
                self.add_error("template", f"Name the root. {hint}")
        for field, names in (("template", [data.get("template")]), ("environments", data["environments"])):
            for name in (name for name in names if name and name not in attachments.files):
                self.add_error(field, f"There is no file {name}. {suggest(name, attachments.files) or ''}")

    def read(self, name: str) -> bytes | None:
        """A file, by its name from the root template's folder."""
        return self.attachments.files.get(path_from(self.cleaned_data["template"], name))

    def blueprint(self, deployed_with: Sequence[str] = ()) -> Blueprint | None:
        """`deployed_with` are the names that Heat has for its environments."""
        if not self.attachments.files:
            return None
        root = self.cleaned_data["template"]
        chosen = self.cleaned_data["environments"] or _likely(self.attachments.environments, deployed_with)
        template, *environments = (name_from(root, path) for path in (root, *chosen))
        files = collect(self.read, template, environments, settings.LIMITS).files
        return Blueprint(files, template, environments)


def _likely(offered: Sequence[str], deployed_with: Sequence[str]) -> list[str]:
    fitting = ([name for name in offered if f"/{key}".endswith(f"/{name}")] for key in deployed_with)
    return [max(names, key=len) for names in fitting if names] or list(offered if len(offered) == 1 else ())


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
        widget=forms.PasswordInput({"autocomplete": "off"}),
    )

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
