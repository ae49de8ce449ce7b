"""The columns of a draft. Each brings its own form field, so any ModelForm edits a draft correctly."""

from typing import TYPE_CHECKING, Any

from django.db import models

from sluiceway.data import JSONText
from sluiceway.workflows import form_fields

if TYPE_CHECKING:
    _TextField = models.TextField[str, str]
else:
    _TextField = models.TextField


class Text(_TextField):
    def widget(self) -> Any:
        return form_fields.Box()

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        # The widget comes last, because the admin offers its own for every TextField.
        return super().formfield(**{"form_class": form_fields.TextField, **kwargs, "widget": self.widget()})


class Line(Text):
    def widget(self) -> Any:
        return form_fields.LineInput()


class Data(JSONText):
    form_class: type[form_fields.StructureField] = form_fields.DataField

    def widget(self) -> Any:
        return form_fields.Box()

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        return super().formfield(**{"form_class": self.form_class, "widget": self.widget(), **kwargs})


class Texts(Data):
    """A mapping of names to texts."""

    form_class = form_fields.TextsField


class Lines(Data):
    """A list of texts."""

    form_class = form_fields.LinesField


class Names(Data):
    """A list of names."""

    form_class = form_fields.NamesField

    def widget(self) -> Any:
        return form_fields.LineInput()
