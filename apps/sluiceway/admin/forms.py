"""Form parts that several pages share."""

from datetime import timedelta
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from sluiceway.workflows.durations import seconds

WEEKDAYS = list(zip("1234567", ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"), strict=True))


def add_refusal(form: forms.BaseForm, refusal: ValidationError) -> None:
    """Show an operation's refusal beside the field that it names, or else above the form."""
    by_field = refusal.message_dict if hasattr(refusal, "error_dict") else {"": refusal.messages}
    for name, texts in by_field.items():
        shown = name in form.fields and not form.fields[name].widget.is_hidden
        for text in texts:
            if text not in form.errors.get(name if shown else NON_FIELD_ERRORS, ()):
                form.add_error(name if shown else None, text)


class OwnedForm(forms.ModelForm):  # type: ignore[type-arg]
    """A form for a row that belongs to the client in which the user is working."""

    client_id: int
    refusal: ValidationError | None = None  # What the operation said to this same submission.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance._state.adding and hasattr(self.instance, "client_id"):
            self.instance.client_id = self.client_id

    def full_clean(self) -> None:
        super().full_clean()
        if self.refusal:
            add_refusal(self, self.refusal)


class CheckBoxes(forms.CheckboxSelectMultiple):
    template_name = "django/forms/widgets/multiple_input.html"

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        context["widget"]["attrs"] = {**context["widget"]["attrs"], "class": "sw-choices"}
        return context


class WeekdaysField(forms.MultipleChoiceField):
    """Check boxes for a text of digits, in which 1 is Monday."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(choices=WEEKDAYS, widget=CheckBoxes, **kwargs)

    def prepare_value(self, value: Any) -> list[str]:
        return list(value or "")

    def clean(self, value: Any) -> str:
        return "".join(sorted(set(super().clean(value))))


class PeriodField(forms.DurationField):
    """A duration, written as in a workflow file: 90s, 2h30m, 30d."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "widget": forms.TextInput({"placeholder": "As in 15m, 2h or 30d"})})

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, timedelta):
            return value
        minutes, rest = divmod(value - timedelta(value.days), timedelta(minutes=1))
        parts = {"d": value.days, "h": minutes // 60, "m": minutes % 60, "s": rest.total_seconds()}
        return "".join(f"{number:g}{unit}" for unit, number in parts.items() if number)

    def to_python(self, value: Any) -> timedelta | None:
        if value in self.empty_values or isinstance(value, timedelta):
            return value or None
        try:
            return timedelta(seconds=seconds(value))
        except ValueError as error:
            raise ValidationError(str(error)) from None
