"""What every Sluiceway page has in common: the client's rows only, permissions, and refusals that explain."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import BadRequest, ObjectDoesNotExist, PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.http import url_has_allowed_host_and_scheme

from sluiceway.admin.display import url
from sluiceway.admin.scope import actor_of, may

View = Callable[..., HttpResponseBase]
STOP_POLLING = 286  # htmx's status for it.


def way_back(request: HttpRequest, default: str) -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    safe = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if safe else default


class ScopedAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Read-only pages. `listing.ListAdmin` adds the list and verbs, and `editing.EditableAdmin` the forms."""

    def codename(self, verb: str) -> str:
        return f"{verb}_{(self.opts.concrete_model or self.model)._meta.model_name}"

    def may(self, request: HttpRequest, verb: str) -> bool:
        return may(request, self.codename(verb))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, "view") or self.may(request, "change")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # Deleting is a verb.

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return actor_of(request).visible(super().get_queryset(request))

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if "\0" in object_id or (row := super().get_object(request, object_id, from_field)) is None:
            raise Http404(f"There is no {self.opts.verbose_name} {object_id}.")
        return row

    def pages(self) -> dict[str, tuple[str, View]]:
        """Routes and views by the names of their URLs. No other URL of the stock admin is served."""
        raise NotImplementedError

    def get_urls(self) -> list[URLPattern]:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [
            path(route, self._guarded(view), name=f"{prefix}_{name}")
            for name, (route, view) in self.pages().items()
        ]

    def _guarded(self, view: View) -> View:
        def guarded(request: HttpRequest, **arguments: Any) -> Any:
            try:
                if not self.may_open(request):
                    actor_of(request).require(self.codename("view"))
                if "\0" in "".join(value for _name, values in request.GET.lists() for value in values):
                    raise BadRequest("The address holds a NUL character.")
                return view(request, **arguments)
            except PermissionDenied as refusal:
                return self._refuse(request, "Not allowed", str(refusal) or "You lack the permission.", 403)
            except (Http404, ObjectDoesNotExist) as absence:
                return self._refuse(request, "Not found", str(absence), 404)
            except ValidationError as refusal:
                for text in refusal.messages:
                    messages.error(request, text)
                bulk = request.path == url(self.model)
                back = way_back(request, request.get_full_path() if bulk else url(self.model))
                return HttpResponseRedirect(back)

        # A verb waits for its order, which the dispatcher could not see inside ATOMIC_REQUESTS' transaction.
        wrapped: View = transaction.non_atomic_requests(self.admin_site.admin_view(guarded))
        return wrapped

    def may_open(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def _refuse(self, request: HttpRequest, title: str, reason: str, status: int) -> TemplateResponse:
        response = self.page(request, "sluiceway/refusal.html", title, {"reason": reason})
        response.status_code = status
        return response

    def page(
        self, request: HttpRequest, template: str, title: str, context: dict[str, Any]
    ) -> TemplateResponse:
        request.current_app = self.admin_site.name
        common = {**self.admin_site.each_context(request), "opts": self.opts, "title": title}
        return TemplateResponse(request, template, {**common, **context})

    def live_page(
        self, request: HttpRequest, template: str, title: str, context: dict[str, Any], final: bool = False
    ) -> TemplateResponse:
        """A page that is `template`, which is fetched again every few seconds until it is `final`."""
        context = {**context, "part": template, "live": not final}
        if "HX-Request" not in request.headers:
            return self.page(request, "sluiceway/live.html", title, context)
        context |= {"opts": self.opts, "title": title}
        status = STOP_POLLING if final else 200
        return TemplateResponse(
            request, template, context, status=status, headers={"Sluiceway-Fragment": "1"}
        )
