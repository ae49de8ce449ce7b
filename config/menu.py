"""The standalone site's admin. In a host project the menu is the host's business."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.shortcuts import redirect

FIRST = ["sluiceway_processes", "sluiceway_workflows", "sluiceway_queues"]


class Site(admin.AdminSite):
    site_header = site_title = "Sluiceway"
    site_url = None

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        """The Overview, for whoever may see it. The list of all pages is at `?all`."""
        model = apps.get_model("sluiceway_processes.Overview")
        if "all" not in request.GET and self.get_model_admin(model).has_view_permission(request):
            return redirect("admin:sluiceway_processes_overview_changelist")
        return super().index(request, extra_context)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The daily work above users and tokens, where the alphabet would put it below."""
        places = {label: place for place, label in enumerate(FIRST)}
        listed = super().get_app_list(request, app_label)
        return sorted(listed, key=lambda app: places.get(app["app_label"], len(places)))
