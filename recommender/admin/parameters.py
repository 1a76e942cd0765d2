"""A form for any model's parameters."""

from typing import Any

from django import forms

from recommender.training import checked_params, params_type_of
from tagsite.errors import Refusal


class ParamsForm(forms.Form):
    """An empty field keeps the model's default. The model's own types do the checking."""

    prefix = "params"

    def __init__(self, model: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model = model
        for name, schema in params_type_of(model).model_json_schema()["properties"].items():
            self.fields[name] = forms.CharField(
                label=name, required=False, help_text=schema.get("description", ""), widget=_widget(schema)
            )

    def clean(self) -> dict[str, Any]:
        try:
            return checked_params(
                self.model, {name: text for name, text in self.cleaned_data.items() if text}
            )
        except Refusal as error:
            raise forms.ValidationError(str(error)) from error


def _widget(schema: dict[str, Any]) -> forms.Widget:
    default = "automatic" if schema.get("default") is None else str(schema["default"])
    if choices := [True, False] if schema.get("type") == "boolean" else schema.get("enum"):
        return forms.Select(
            choices=[("", f"{default} (default)"), *((one, one) for one in map(str, choices))]
        )
    return forms.TextInput({"placeholder": default})
