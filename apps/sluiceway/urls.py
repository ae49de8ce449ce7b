"""Everything that Sluiceway serves outside the admin. Include it at the root, or under any prefix."""

from django.urls import include, path

from sluiceway.api.health import healthz
from sluiceway.api.metrics import MetricsView

app_name = "sluiceway"

urlpatterns = [
    path("api/", include("sluiceway.api.urls")),
    path("healthz", healthz, name="healthz"),
    path("metrics", MetricsView.as_view(), name="metrics"),
]
