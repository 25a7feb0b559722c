"""Serves the OpenAPI schema. It needs no key and takes a second to make, so each process makes it once."""

from functools import cache
from threading import Lock

from django.http import HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from keepwell.interfaces.http.parsers import Negotiation

# Without the lock, each of several simultaneous first requests would make the schema.
_SCHEMA_LOCK = Lock()


@cache
def rendered() -> bytes:
    described = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return bytes(OpenApiJsonRenderer().render(described, renderer_context={}))


class Schema(APIView):
    content_negotiation_class = Negotiation
    schema = None  # The schema does not describe its own route.

    def get(self, request: Request) -> HttpResponse:
        with _SCHEMA_LOCK:
            return HttpResponse(rendered(), content_type="application/json")
