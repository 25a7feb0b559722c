"""Liveness and readiness, which need no key."""

from django.http import JsonResponse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from keepwell.interfaces.api.schema import PROBLEM
from keepwell.language.inference.embedder import embedder_identity
from keepwell.language.inference.reranker import get_reranker
from keepwell.workspaces.projects.models import Key

_STATUS = {"type": "object", "properties": {"status": {"type": "string"}}, "required": ["status"]}
_REPLIES = {200: OpenApiResponse(_STATUS, "OK"), **PROBLEM}


class Alive(APIView):
    @extend_schema(operation_id="alive", summary="200 while the process runs.", tags=["health"], responses=_REPLIES)
    def get(self, request: Request) -> JsonResponse:
        return JsonResponse({"status": "alive"})


class Ready(APIView):
    @extend_schema(
        operation_id="ready",
        summary="200 when database and models can serve.",
        tags=["health"],
        responses=_REPLIES,
    )
    def get(self, request: Request) -> JsonResponse:
        Key.objects.exists()
        embedder_identity()  # This does not load the model, since every workspace may have moved to another.
        get_reranker()
        return JsonResponse({"status": "ready"})
