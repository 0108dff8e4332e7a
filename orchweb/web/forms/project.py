"""The forms for a project's clouds, members and tokens."""

from django import forms
from django.conf import settings

from orchweb.accounts.models import Role
from orchweb.web.forms.fields import WriteOnlyTextarea

LIFETIMES = {1: "A day", 7: "A week", 30: "30 days", 90: "90 days", 365: "A year"}


class CloudForm(forms.Form):
    file = forms.FileField(label="A clouds.yaml", required=False)
    text = forms.CharField(label="Or paste it", required=False, strip=False, widget=WriteOnlyTextarea(rows=7))
    entry = forms.CharField(help_text="Which of the file's clouds, if it has several.", required=False)
    name = forms.CharField(help_text="By default, what the file calls it.", required=False)
    replace = forms.BooleanField(label="Renew the credentials of the cloud with this name", required=False)

    def clean(self) -> None:
        if upload := self.cleaned_data.get("file"):
            try:
                self.cleaned_data["text"] = upload.read(settings.LIMITS.file_bytes + 1).decode()
            except UnicodeDecodeError:
                self.add_error("file", "This file is too large, or is not UTF-8 text.")
        elif not self.errors and not self.cleaned_data["text"].strip():
            self.add_error("file", "Choose a file, or paste its text.")


class RoleForm(forms.Form):
    username = forms.CharField(label="User name", max_length=150)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MEMBER)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.TypedChoiceField(label="Lasts", choices=LIFETIMES, coerce=int, initial=30)
