"""What the forms that take a stack's files share. They show it with `parts/attachments.html`."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.conf import settings

from orchweb.hot.diagnostics.spelling import suggest
from orchweb.web.forms.fields import WRITE_ONLY, names_in
from orchweb.web.uploads import packing
from orchweb.web.uploads.attachments import Attachments


class FilesForm(forms.Form):
    root = forms.CharField(label="Root template", required=False, strip=False, widget=forms.Select)
    environments = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(
        self, attachments: Attachments, data: Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        """The root and the environments are those of the attachments, where they follow a file that moves."""
        environments = "\n".join(map(attachments.find, attachments.chosen_environments))
        chosen = {"root": attachments.find(attachments.root), "environments": environments}
        super().__init__(None if data is None else dict(data.items()) | chosen, **options)
        self.attachments = attachments
        self.fields["root"].widget.choices = attachments.root_choices

    @classmethod
    def to_keep(cls, data: Mapping[str, Any]) -> dict[str, str]:
        """The fields that may be saved for later. Credentials may not."""
        kept = (name for name, field in cls.base_fields.items() if WRITE_ONLY not in field.widget.attrs)
        return {name: data[name] for name in kept if name in data}

    @property
    def most_bytes(self) -> str:
        return str(settings.LIMITS.bundle_bytes)

    @cached_property
    def packed(self) -> dict[str, str]:
        return packing.pack(self.attachments)

    @property
    def can_undo(self) -> bool:
        """A change may have been too large to be remembered."""
        return self.packed[packing.HISTORY] != "[]"

    def clean_environments(self) -> list[str]:
        names = names_in(self.cleaned_data["environments"])
        for name in names:
            if name not in self.attachments.files:
                hint = suggest(name, self.attachments.environments, "environments")
                raise forms.ValidationError(f"No file named {name} is attached. {hint or ''}".strip())
        return names

    def require_root(self) -> None:
        if (root := self.cleaned_data.get("root") or self.attachments.likely_root) in self.attachments.files:
            self.cleaned_data["root"] = root
        else:
            self.add_error("root", "Choose which of these files is the root template.")
