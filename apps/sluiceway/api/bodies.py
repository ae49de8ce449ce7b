"""Reading requests and writing answers, the same whatever a host project's REST_FRAMEWORK says."""

import json
from collections.abc import Iterable, Mapping
from io import BytesIO
from typing import IO, Any, NoReturn

from rest_framework import exceptions, negotiation, parsers, renderers
from rest_framework.request import Request

# An input of 10 MB can be three times as long when its sender escapes what is not ASCII.
LARGEST_BODY = 32 * 2**20
_LIMITS = "the limit is 32 MB, and 10 MB for one input. Store large data elsewhere, and pass its address."


class TooLarge(exceptions.APIException):
    status_code = 413


class LengthRequired(exceptions.APIException):
    status_code = 411


def gather_chunks(request: Request) -> None:
    """Django reads a body without a declared length as empty, which would pass for one with no fields."""
    if "Transfer-Encoding" not in request.headers or request.META.get("CONTENT_LENGTH"):
        return
    # Only some servers mark the body's end. Under a session, the CSRF check has read it as empty already.
    if not (request.META.get("wsgi.input_terminated") and request.auth):
        raise LengthRequired("The body was sent in chunks. Send it whole, with a Content-Length.")
    try:
        body = request.META["wsgi.input"].read(LARGEST_BODY + 1)
    except OSError:
        raise exceptions.ParseError("The body broke off before its last chunk. Send it again.") from None
    if len(body) > LARGEST_BODY:
        raise TooLarge(f"The request goes on past 32 MB; {_LIMITS}")
    request.META["CONTENT_LENGTH"], request._request._stream = str(len(body)), BytesIO(body)


def refuse_large(request: Request) -> None:
    """Judge by the declared length, so that nothing is read."""
    declared = request.META.get("CONTENT_LENGTH") or ""
    if declared.isascii() and declared.isdigit() and float(declared) > LARGEST_BODY:
        raise TooLarge(f"The request has {declared} bytes; {_LIMITS}")


class JSONParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            return json.loads(stream.read(), parse_constant=_refuse_constant)
        except RecursionError:
            raise exceptions.ParseError("The body is nested too deeply.") from None
        except ValueError as error:
            raise exceptions.ParseError(f"The body is not JSON: {error}.") from None


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON number. Send null or a text instead")


class YAMLFile(parsers.BaseParser):
    """Hands on the bytes, so that the workflow reader can name the line of each problem."""

    media_type = "application/yaml"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        return stream.read()


class JSONFile(YAMLFile):
    media_type = "application/json"


class JSONRenderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: Any = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        if data is None:
            return b""
        # A refusal may quote a lone surrogate, and Python's escape for one is JSON's too.
        return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


class Negotiation(negotiation.DefaultContentNegotiation):
    """Refusals are always JSON. A view that has CSV, YAML or text to give makes that response itself."""

    def select_parser(self, request: Request, parsers: Iterable[Any]) -> Any:
        given = request.content_type.partition(";")[0].strip().lower()
        wanted = "application/yaml" if given in ("application/x-yaml", "text/yaml", "text/x-yaml") else given
        by_type = {parser.media_type: parser for parser in parsers}
        if wanted not in by_type:
            detail = f'The Content-Type "{given}" is not read here. Send {" or ".join(by_type)}.'
            raise exceptions.UnsupportedMediaType(given, detail)
        return by_type[wanted]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type
