"""The forms for a project's clouds, members, tokens and webhooks."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from orchweb.accounts.models import Role
from orchweb.hot.collect import as_text
from orchweb.hot.diagnostics.spelling import interval
from orchweb.web.forms.fields import WriteOnlyTextarea
from orchweb.webhooks.models import LONGEST_NAME
from orchweb.webhooks.operations import LONGEST_URL

LIFETIMES = {1: "A day", 7: "A week", 30: "30 days", 90: "90 days", 365: "A year"}
INTERVALS = (15, 60, 360, 1440, 10080)


def _text_of(upload: "UploadedFile[bytes]") -> str:
    return as_text(upload.read(settings.LIMITS.file_bytes + 1))


class CloudForm(forms.Form):
    file = forms.FileField(label="A clouds.yaml", required=False)
    text = forms.CharField(label="Or paste it", required=False, strip=False, widget=WriteOnlyTextarea(rows=7))
    password = forms.CharField(
        help_text="If the file leaves it out, as Horizon's does.",
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    cacert = forms.FileField(
        label="CA certificate", help_text="In PEM, if the cloud has a private authority.", required=False
    )
    entry = forms.CharField(help_text="Which of the file's clouds, if it has several.", required=False)
    name = forms.CharField(
        help_text="By default, what the file calls it, or the cloud that it renews.", required=False
    )
    replace = forms.BooleanField(
        label="Renew the credentials of a cloud that is here already", required=False
    )

    def __init__(self, *sent: Any, names: Collection[str] = ()) -> None:
        super().__init__(*sent)
        self.names = names

    def clean_cacert(self) -> str:
        return _text_of(upload) if (upload := self.cleaned_data["cacert"]) else ""

    def clean(self) -> None:
        name = self.cleaned_data.get("name")
        if self.cleaned_data["replace"] and name and name not in self.names:
            self.add_error("name", f"There is no cloud named {name} to renew.")
        if upload := self.cleaned_data.get("file"):
            self.cleaned_data["text"] = _text_of(upload)
        elif not self.errors and not self.cleaned_data["text"].strip():
            self.add_error("file", "Choose a file, or paste its text.")


class RoleForm(forms.Form):
    username = forms.CharField(label="User name", max_length=150)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MEMBER)
    is_new = forms.NullBooleanField(required=False)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.TypedChoiceField(label="Lasts", choices=LIFETIMES, coerce=int, initial=30)


class WebhookForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME)
    url = forms.CharField(
        label="URL",
        help_text="It is stored encrypted, and only its host is shown afterwards.",
        max_length=LONGEST_URL,
        widget=forms.TextInput({"inputmode": "url", "autocomplete": "off", "spellcheck": "false"}),
    )


class ScheduleForm(forms.Form):
    def __init__(self, data: Any, *, minutes: int | None) -> None:
        """An interval that was set through the API stays among the choices."""
        super().__init__(data, initial={"minutes": minutes})
        self.intervals = {length: f"Every {interval(length)}" for length in (*INTERVALS, minutes) if length}
        choices = [("", "Never"), *sorted(self.intervals.items())]
        self.fields["minutes"] = forms.TypedChoiceField(
            label="Check every stack", choices=choices, coerce=int, empty_value=None, required=False
        )
