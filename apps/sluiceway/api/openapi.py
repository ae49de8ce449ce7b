"""The OpenAPI schema, made from each handler's `Route`."""

import copy
from functools import cache
from importlib.metadata import version
from threading import Lock
from typing import Any

from django.urls import include, path
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular import generators, openapi
from drf_spectacular.settings import SPECTACULAR_DEFAULTS, patched_settings
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse

from sluiceway.api import examples
from sluiceway.api.base import CLIENT_HEADER, Listing, Route, View
from sluiceway.api.listing import Pages
from sluiceway.api.verbs import BulkVerb
from sluiceway.operations.access import rights

MESSAGES = {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "string"}}}
DETAIL = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}
BY_FIELD, ONE_REASON = ({"$ref": f"#/components/schemas/{name}"} for name in ("Messages", "Detail"))
REFUSALS = {
    400: OpenApiResponse(BY_FIELD, "The request is wrong. The messages are by field."),
    401: OpenApiResponse(ONE_REASON, "There is no valid token."),
    403: OpenApiResponse(ONE_REASON, "A permission, or the membership of the client, is missing."),
    404: OpenApiResponse(ONE_REASON, "There is no such thing in this client."),
    409: OpenApiResponse(BY_FIELD, "The present state forbids it."),
    411: OpenApiResponse(ONE_REASON, "The body came in chunks, which this server cannot read."),
    413: OpenApiResponse(ONE_REASON, "The body is over 32 MB."),
    415: OpenApiResponse(ONE_REASON, "The body's type is not read here."),
    503: OpenApiResponse(ONE_REASON, "The database is busy or does not answer."),
}
MEANINGS = {200: "Done.", 201: "Created.", 202: "Accepted, and pending.", 204: "Deleted.", 422: "It failed."}
TOKEN = {"type": "apiKey", "in": "header", "name": "Authorization", "description": "Token <token>"}

SETTINGS = {
    # Every default is given again, so that none of a host project's SPECTACULAR_SETTINGS shows through.
    **{
        name: value
        for name, value in SPECTACULAR_DEFAULTS.items()
        if not name.startswith("SERVE_") and name != "DEFAULT_GENERATOR_CLASS"
    },
    "TITLE": "Sluiceway",
    "DESCRIPTION": "Durable workflows on queues that an operator controls.",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
    "APPEND_COMPONENTS": {
        "securitySchemes": {"token": TOKEN},
        "schemas": {"Messages": MESSAGES, "Detail": DETAIL},
    },
}
_patching = Lock()


class Schema(openapi.AutoSchema):
    view: Any

    @property
    def route(self) -> Route:
        found: Route = self.view.route_for(self.method)
        return found

    @property
    def lists(self) -> bool:
        return self.method == "GET" and isinstance(self.view, Listing)

    def _is_list_view(self, serializer: Any = None) -> bool:
        return self.lists if serializer is None else bool(getattr(serializer, "many", False))

    def get_operation_id(self) -> str:
        return self.route.name.replace("-", "_")

    def get_summary(self) -> str:
        return self.route.summary

    def get_description(self) -> str:  # type: ignore[override]
        return f"Needs the permission `{rights()[self.route.needs].name}`." if self.route.needs else ""

    def get_tags(self) -> list[str]:
        return [self.path.removeprefix(self.path_prefix[1:]).split("/")[1]]

    def get_auth(self) -> list[Any]:
        return [{"token": []}]

    def _get_serializer_name(self, serializer: Any, direction: Any, bypass_extensions: bool = False) -> str:
        return super()._get_serializer_name(serializer, direction, bypass_extensions).replace("Shape", "")

    def _get_paginator(self) -> Any:
        return Pages() if self.lists else None

    def get_filter_backends(self) -> list[Any]:
        filters = self.lists or isinstance(self.view, BulkVerb)
        return [DjangoFilterBackend] if filters and self.view.filterset_class else []

    def get_override_parameters(self) -> list[Any]:
        about = "The client to work in, by number or name. The query parameter `client` does the same."
        found: list[Any] = [OpenApiParameter(CLIENT_HEADER, str, "header", description=about)]
        if "{id}" in self.path:
            found.append(OpenApiParameter("id", int, "path"))
        if self.route.query:
            found.append(self.route.query)
        if self.lists:
            found.append(OpenApiParameter("ordering", enum=self.view.orderings))
            if type(self.view).export:
                about = "With csv, all that the filters select is sent as one file."
                found.append(OpenApiParameter("format", enum=("json", "csv"), description=about))
        return found

    def get_request_serializer(self) -> Any:
        return _instance(self.route.body)

    def get_response_serializers(self) -> Any:
        answers = {200: [self.view.shape]} if self.lists else self.route.answers
        found = {
            key: OpenApiResponse(_instance(shape), MEANINGS[key if isinstance(key, int) else key[0]])
            for key, shape in answers.items()
            if key not in REFUSALS
        }
        if self.lists and type(self.view).export:
            found[200, "text/csv"] = OpenApiResponse(OpenApiTypes.STR, MEANINGS[200])
        left_out = {411, 413, 415} if self.route.body is None else set()
        if self.method == "GET" and 409 not in answers:
            left_out.add(409)
        return found | {code: copy.copy(answer) for code, answer in REFUSALS.items() if code not in left_out}

    def get_examples(self) -> list[OpenApiExample]:
        found = []
        # The generator itself puts the example for a list into a list, or a page.
        if (body := self.route.example) is not None:
            value = body[0] if isinstance(self.route.body, list) else body
            for parser in self.view.parser_classes:
                found.append(
                    OpenApiExample("Example", value, request_only=True, media_type=parser.media_type)
                )
        for code, shape in ({200: self.view.shape} if self.lists else self.route.answers).items():
            if isinstance(shape, type) and (value := examples.of(shape, code)):
                found.append(OpenApiExample("Example", value, response_only=True, status_codes=[code]))
        return found


def _instance(shape: Any) -> Any:
    return shape[0](many=True) if isinstance(shape, list) else shape


class Endpoints(generators.EndpointEnumerator):
    def should_include_endpoint(self, path: str, callback: Any) -> bool:
        return issubclass(getattr(callback, "cls", object), View)


class Generator(generators.SchemaGenerator):
    endpoint_inspector_cls = Endpoints

    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        view = super().create_view(callback, method, request)  # type: ignore[no-untyped-call]
        view.schema = Schema()
        view.schema.view = view
        return view


@cache
def build(root: str) -> dict[str, Any]:
    """The schema of the API as it is served under `root`, such as "/api/"."""
    from sluiceway.api.urls import resources

    patterns = [path(root.lstrip("/"), include(resources))]
    # drf-spectacular reads its settings from one global, which is patched for the length of this call.
    with (
        _patching,
        patched_settings(
            {**SETTINGS, "VERSION": version("sluiceway"), "SCHEMA_PATH_PREFIX": root.rstrip("/")}
        ),
    ):
        return Generator(patterns=patterns).get_schema(public=True)  # type: ignore[no-untyped-call, no-any-return]
