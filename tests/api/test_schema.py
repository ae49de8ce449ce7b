import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.db import connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from sluiceway.api import openapi
from tests.api.everywhere import furnish, requests

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES_PER_OPERATION = 4
MALFORMED = [
    *(b"{", b"NaN", b'{"input": 1e999}', b"[" * 100_000, b"9" * 5000, b"\xff\xfe\xfd", b"null", b'"text"'),
    *(b"[[]]", b'{"\\ud800": 1}', b'{"name": "\\ud800", "ids": [1e30], "workflow": "\\u0000"}'),
]


@pytest.fixture
def things(api):
    return furnish(api)


@pytest.fixture
def schema(api, monkeypatch):
    # Or else the first request would close the connection that holds the test's transaction.
    monkeypatch.setattr(connections["default"], "close_if_unusable_or_obsolete", lambda: None)
    loaded = schemathesis.openapi.from_dict(api.get("schema/"))
    loaded.app = get_wsgi_application()
    return loaded


def test_the_schema_is_valid_has_no_warning_and_gives_an_example_of_every_body():
    openapi.build.cache_clear()
    built = openapi.build("/api/")

    validate_schema(built)
    assert not GENERATOR_STATS
    bodies = [
        each["requestBody"]
        for path in built["paths"].values()
        for each in path.values()
        if "requestBody" in each
    ]
    assert len(bodies) > 30
    assert all("examples" in content for body in bodies for content in body["content"].values())


def test_every_routes_answer_about_real_things_fits_the_schema(schema, api, things):
    checked = 0
    for method, path, body, _ in requests(things):
        with transaction.atomic():
            if operation := schema.find_operation_by_path(method, path.partition("?")[0]):
                answer = api.send(method, path, body)
                response = schemathesis.Response(
                    status_code=answer.status_code,
                    headers={name: [value] for name, value in answer.items()},
                    content=answer.getvalue(),
                    request=answer.wsgi_request,
                    elapsed=0,
                    verify=False,
                )
                assert operation.is_valid_response(response), (method, path, response.content)
                checked += 1
            transaction.set_rollback(True)
    assert checked > 90


@pytest.mark.both_databases
def test_generated_requests_meet_no_server_error_and_no_answer_outside_the_schema(schema, api, things):
    def run(operation):
        cases = [operation.as_strategy(generation_mode=mode) for mode in GenerationMode]

        @seed(1)
        @settings(
            max_examples=EXAMPLES_PER_OPERATION,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(cases[0] | cases[1])
        def send(case):
            # Left to chance, nearly every request would end at an unknown client or an unknown id.
            case.headers.pop("Sluiceway-Client", None)
            if "id" in case.path_parameters:
                case.path_parameters["id"] = things[operation.path.split("/")[2]]
            with transaction.atomic():
                response = case.call(headers={"Authorization": f"Token {api.token}"})
                transaction.set_rollback(True)
            case.validate_response(response, checks=CHECKS)

        send()

    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) > 80
    for operation in operations:
        run(operation)


@pytest.mark.both_databases
@pytest.mark.parametrize("body", MALFORMED, ids=lambda body: ascii(body[:12]))
def test_no_route_fails_on_a_malformed_body(api, things, body):
    for method, path in {(method, path) for method, path, example, _ in requests(things) if example}:
        status = api.send(method, path, body).status_code
        assert status == 400 or (status == 202 and "services" in path), (method, path)


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "value", ["9" * 5000, "9223372036854775808", "-1", "%00", "%ff", "²", "NaN"], ids=lambda v: v[:9]
)
def test_no_route_fails_on_a_malformed_id_or_parameter(api, things, value):
    filters = "page_size process queue_type workflow key name parent attempt after version"
    for method, path, body, named in requests(dict.fromkeys(things, value)):
        if named and value in path:
            assert api.send(method, path, body).status_code in (400, 404), (method, path[:80])
    for path in {path for method, path, *_ in requests(things) if method == "GET" and "?" not in path}:
        for names in ("cursor", filters, "client"):
            query = "&".join(f"{name}={value}" for name in names.split())
            assert api.send("GET", f"{path}?{query}").status_code < 500


def test_a_body_with_a_byte_order_mark_and_yaml_with_windows_line_ends_are_read(api):
    file = "\ufeffname: größe\r\ntransitions:\r\n  - name: nap\r\n    delay: 1s\r\n".encode()
    made = api.post("workflows/", file, 201, content_type="application/yaml")
    again = api.post("workflows/", api.get(f"workflows/{made['id']}/")["definition"])

    assert (made["changed"], again["changed"], again["version"]) == (True, False, 1)
    api.post("processes/", '\ufeff{"workflow": "größe"}'.encode(), 201)
    misspelt = api.post("workflows/", file.replace(b"delay", b"dealy"), 400, content_type="text/yaml")
    assert "Line 4" in " ".join(misspelt["non_field_errors"])
    assert "application/json" in api.post("processes/", b"a=1", 415, content_type="text/plain")["detail"]
