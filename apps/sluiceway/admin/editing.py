"""The stock add and change forms, over an operation that does the saving."""

from typing import Any, ClassVar

from django import forms
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.core.exceptions import ValidationError
from django.db import models
from django.http import HttpRequest
from django.utils.html import escape
from django.utils.text import capfirst

from sluiceway.admin.base import View
from sluiceway.admin.forms import OwnedForm, PeriodField
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.scope import actor_of
from sluiceway.admin.verbs import Verb
from sluiceway.operations.access import Actor


def scoped(field: Any, request: HttpRequest) -> Any:
    """A drop-down of the client's own rows, without the stock admin's pop-up links."""
    if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
        if isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget = field.widget.widget
        if field.queryset.model._meta.app_label.startswith("sluiceway"):
            field.queryset = actor_of(request).visible(field.queryset)
    return field


class Delete(Verb):
    name = "delete"
    label = "Delete"
    asks = danger = removes = True


class EditableAdmin(ListAdmin):
    can_add: ClassVar[bool] = True
    submit_row: ClassVar[dict[str, bool]] = {}  # Which of the stock admin's buttons to show.

    add_form_template = change_form_template = "sluiceway/change.html"
    form = OwnedForm
    formfield_overrides = {models.DurationField: {"form_class": PeriodField}}

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        """Call the operation that saves the row. Its refusal is shown in the form."""
        raise NotImplementedError

    def pages(self) -> dict[str, tuple[str, View]]:
        pages = super().pages() | {"change": ("<object_id>/change/", self.change_view)}
        return pages | ({"add": ("add/", self.add_view)} if self.can_add else {})

    def may_open(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request) or self.has_add_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.can_add and self.may(request, "add")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, "change")

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        # The admin takes help for HTML, and would swallow the <name> in it.
        kwargs["help_text"] = escape(db_field.help_text)
        return scoped(super().formfield_for_dbfield(db_field, request, **kwargs), request)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.client_id = actor_of(request).client_id
        form.refusal = vars(request).get("sluiceway_refusal")
        return form

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except ValidationError as refusal:
            # The transaction has been rolled back. The second pass only draws the form, with the refusal.
            vars(request)["sluiceway_refusal"] = refusal
            return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        self.store(actor_of(request), obj, form)

    def form_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """For the change form of a row as it is stored."""
        return {
            "title": f"{capfirst(self.opts.verbose_name)}: {row}",
            "buttons": self.row_buttons(request, row),
        }

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        context |= {"subtitle": None, "show_save_and_add_another": not context["original"], **self.submit_row}
        if context["original"]:
            # A refused form has left its values on the instance.
            stored = self.get_object(request, str(context["object_id"]))
            context |= {"original": stored, **self.form_context(request, stored)}
        return super().render_change_form(request, context, *args, **kwargs)

    # The report is the history. The stock admin's own would show one client's names in another.
    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return None

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return None
