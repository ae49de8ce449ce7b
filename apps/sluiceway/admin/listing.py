"""A list of rows, with the verbs that act on them."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import unquote
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import models
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.utils.text import capfirst

from sluiceway.admin import asking
from sluiceway.admin.base import ScopedAdmin, View, way_back
from sluiceway.admin.display import url
from sluiceway.admin.paging import BoundedPaginator
from sluiceway.admin.scope import actor_of, is_id
from sluiceway.admin.verbs import Button, Reach, Verb


class Rows(ChangeList):
    model_admin: "ListAdmin"

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        self.full_result_count = self.result_count  # Or the search box would offer to show all, always.
        self.page = self.paginator.page(self.page_num if self.multi_page else 1)
        self.result_list = list(self.page)
        self.model_admin.enrich(request, self.result_list)


class ListAdmin(ScopedAdmin):
    verbs: ClassVar[Sequence[type[Verb]]] = ()
    lookups: ClassVar[Sequence[str]] = ()  # What other pages' links may filter by, besides `list_filter`.
    live: ClassVar[bool] = False  # Whether the list refreshes itself.
    lead: ClassVar[str] = ""
    when_empty: ClassVar[str] = "Nothing here yet."
    summary_template: ClassVar[str] = ""  # Drawn above the list, and refreshed with it.

    change_list_template = "sluiceway/list.html"
    empty_value_display = "\N{EN DASH}"
    list_max_show_all = 0
    list_per_page = 50
    paginator = BoundedPaginator
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    def pages(self) -> dict[str, tuple[str, View]]:
        pages: dict[str, tuple[str, View]] = {"changelist": ("", self.changelist_view)}
        for verb in self.verbs:
            if verb.reach & Reach.ONE:
                pages[verb.name] = (f"<object_id>/{verb.name}/", partial(self._verb_view, verb))
            if verb.reach & (Reach.IN_VIEW | Reach.NO_ROWS):
                pages[verb.name] = (f"{verb.name}/", partial(self._verb_view, verb))
        return pages

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # The stock admin allows any lookup on the model's own columns, a secret's and a token's too.
        if lookup in self.lookups:
            return is_id(value) or not self.opts.get_field(lookup).is_relation
        filters = [each for each in self.list_filter if isinstance(each, type)]
        return lookup in (getattr(each, "parameter_name", "") for each in filters)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return Rows

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        """Add to one page's rows what their columns need, in a fixed number of queries."""

    def list_context(self, request: HttpRequest, rows: list[Any]) -> dict[str, Any]:
        return {"title": capfirst(self.opts.verbose_name_plural), "buttons": self.list_buttons(request)}

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        response = super().changelist_view(request, extra_context)
        if isinstance(response, TemplateResponse) and "cl" in (context := response.context_data or {}):
            context.update({"live": self.live, **self.list_context(request, context["cl"].result_list)})
            if "HX-Request" in request.headers:
                response.template_name = "sluiceway/list_refresh.html"
                response["Sluiceway-Fragment"] = "1"
        return response

    def get_list_display(self, request: HttpRequest) -> Any:
        verbs = [verb for verb in self.verbs if verb.short_label and verb.allowed(request)]

        @admin.display(description="")
        def controls(row: Any) -> str:
            buttons = [self.button(request, verb, row, short=True) for verb in verbs if verb.applies(row)]
            return render_to_string("sluiceway/buttons.html", {"buttons": buttons})

        return [*self.list_display, controls] if verbs else self.list_display

    def describe(self, row: Any) -> str:
        return str(row)

    @property
    def has_numbered_rows(self) -> bool:
        return isinstance(self.opts.pk, models.IntegerField)

    def button(self, request: HttpRequest, verb: type[Verb], row: Any = None, short: bool = False) -> Button:
        return verb.button(request, self.model, row, short)

    def list_buttons(self, request: HttpRequest) -> list[Button]:
        verbs = [verb for verb in self.verbs if verb.reach & (Reach.IN_VIEW | Reach.NO_ROWS)]
        refresh = [Button("Refresh", request.get_full_path())] if self.live else []
        buttons = refresh + [self.button(request, verb) for verb in verbs if verb.allowed(request)]
        if self.has_add_permission(request):
            buttons.append(Button(f"Add {self.opts.verbose_name}", url(self.model, "add"), primary=True))
        return buttons

    def row_buttons(self, request: HttpRequest, row: Any) -> list[Button]:
        verbs = [verb for verb in self.verbs if verb.reach & Reach.ONE and verb.offered(request, row)]
        return [self.button(request, verb, row) for verb in verbs]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        # Without the site's own actions, since a host's would change rows behind the engine's back.
        offered = [verb for verb in self.verbs if verb.reach & Reach.MANY and verb.allowed(request)]
        if not any(verb.reach & Reach.SELECTED for verb in offered):
            return {}
        return {verb.name: (partial(self._bulk_view, verb), verb.name, verb.label) for verb in offered}

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        for pk in request.POST.getlist(ACTION_CHECKBOX_NAME):
            self.opts.pk.run_validators(self.opts.pk.to_python(pk))
        return super().response_action(request, *args, **kwargs)

    def _bulk_view(self, verb: type[Verb], _admin: Any, request: HttpRequest, rows: QuerySet[Any]) -> Any:
        # "Select all" must not grow to take in rows that came after the confirmation was drawn.
        if self.has_numbered_rows and is_id(newest := request.POST.get("_newest", "")):
            rows = rows.filter(pk__lte=newest)
        if not (found := len(rows.values("pk")[:2])):
            raise ValidationError("The selected rows are no longer in this list, so nothing was done.")
        if found > 1 and not verb.reach & Reach.SELECTED:
            raise ValidationError(
                f"{verb.label} works on one {self.opts.verbose_name} at a time. Select one."
            )
        return asking.conduct(self, request, verb, rows, request.get_full_path())

    def _verb_view(self, verb: type[Verb], request: HttpRequest, object_id: str | None = None) -> Any:
        if not verb.allowed(request):
            actor_of(request).require(verb.permission)
            raise PermissionDenied
        rows = self.get_queryset(request)
        if object_id is not None:
            rows = rows.filter(pk=self.get_object(request, unquote(object_id)).pk)
        elif verb.reach & Reach.IN_VIEW:
            rows = self._rows_in_view(request)
        else:
            rows = rows.none()
        return asking.conduct(self, request, verb, rows, way_back(request, url(self.model)))

    def _rows_in_view(self, request: HttpRequest) -> QuerySet[Any]:
        try:
            rows: QuerySet[Any] = self.get_changelist_instance(request).queryset
        except admin.options.IncorrectLookupParameters:
            raise ValidationError("The list's filter is not valid. Clear it and try again.") from None
        return rows
