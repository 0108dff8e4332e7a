"""The forms that start from a copy of a stack in Heat. Parameters may be secrets, and are never sent back."""

from collections.abc import Collection
from typing import Any

from django import forms

from orchweb.web.forms.fields import CODE, WriteOnlyTextarea
from orchweb.web.forms.inspections import CheckoutForm


class ParametersField(forms.CharField):
    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(
            label=label, help_text=help_text, required=False, strip=False, widget=WriteOnlyTextarea(rows=3)
        )

    def clean(self, value: Any) -> dict[str, str]:
        lines = enumerate(super().clean(value).splitlines(), 1)
        pairs = {number: line.partition("=") for number, line in lines if line.strip()}
        for number, (name, equals, _) in pairs.items():
            if not (name.strip() and equals):  # The line is not quoted back, since it may be a bare secret.
                raise forms.ValidationError(f"Line {number} is not written as NAME=VALUE.")
        return {name.strip(): given for name, _, given in pairs.values()}


class HeatPlanForm(CheckoutForm):
    parameters = ParametersField(
        "Parameters to change", "One NAME=VALUE on each line. Any other keeps its deployed value."
    )

    def clean(self) -> None:
        super().clean()
        if not (self.attachments.files or self.attachments.problems):
            self.add_error(None, "Add the files that the stack would be updated with.")


class TakeOverForm(forms.Form):
    name = forms.CharField(label="Its name here", max_length=255, widget=forms.TextInput(CODE))
    cloud = forms.ChoiceField(label="The cloud that it is on")
    parameters = ParametersField(
        "Hidden parameters", "Heat masks these. One NAME=VALUE on each line, as the stack was deployed."
    )

    def __init__(self, clouds: Collection[str], *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        field = self.fields["cloud"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(name, name) for name in clouds]
