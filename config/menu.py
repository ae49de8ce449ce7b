"""The standalone site's admin. In a host project the menu is the host's business."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

FIRST = ["sluiceway_processes", "sluiceway_workflows", "sluiceway_queues"]


class Site(admin.AdminSite):
    site_header = site_title = "Sluiceway"
    site_url = None

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The daily work above users and tokens, where the alphabet would put it below."""
        places = {label: place for place, label in enumerate(FIRST)}
        apps = super().get_app_list(request, app_label)
        return sorted(apps, key=lambda app: places.get(app["app_label"], len(places)))
