"""JSON in and out through orjson, which is several times faster than DRF's own."""

from typing import Any

import orjson
from django.http import HttpResponse
from rest_framework import negotiation, parsers, renderers
from rest_framework.exceptions import ParseError


class JSONParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return orjson.loads(stream.read())
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not JSON: {error}") from error


class JSONRenderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None
    ) -> bytes:
        return b"" if data is None else orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY)


def plain_response(data: Any) -> HttpResponse:
    """For the busiest call. DRF's own `Response` is built and then rendered, at twice the cost."""
    return HttpResponse(JSONRenderer().render(data), content_type=JSONRenderer.media_type)


class AlwaysJSON(negotiation.BaseContentNegotiation):
    """There is only one format, so a forgotten Content-Type or Accept header is no mistake."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], JSONRenderer.media_type
