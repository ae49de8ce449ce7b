from apps.library.views import Loans
from django.contrib import admin
from django.urls import include, path  # noqa: F401
from drf_spectacular.views import SpectacularJSONAPIView

admin.site.site_header = "The library"

urlpatterns = [
    path("back/office/", admin.site.urls),
    path("api/loans/", Loans.as_view()),
    path("api/schema/", SpectacularJSONAPIView.as_view()),
]
