"""The OpenAPI schema and its page. Both need a login."""

from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse, HttpResponseBase
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from drf_spectacular.renderers import OpenApiYamlRenderer
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import View


class SchemaView(View):
    def get(self, request: Request) -> HttpResponseBase:
        from sluiceway.api import openapi  # Only this request pays for importing the generator.

        schema = openapi.build(request.path.removesuffix("schema/"))
        if request.query_params.get("format") == "yaml":
            text = OpenApiYamlRenderer().render(schema)  # type: ignore[no-untyped-call]
            return HttpResponse(text, content_type="application/yaml; charset=utf-8")
        return Response(schema)


class DocsView(View):
    def get(self, request: Request) -> HttpResponse:
        return render(request, "sluiceway/api/docs.html", {"csrf": get_token(request)})

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, NotAuthenticated):
            return redirect_to_login(self.request.get_full_path(), reverse("admin:login"))  # type: ignore[return-value]
        return super().handle_exception(exc)
