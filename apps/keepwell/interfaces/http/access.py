"""DRF's three checks of a caller. Each refuses by raising a KeepwellError, which the exception handler renders."""

from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from keepwell.billing.metering import rate_limits
from keepwell.core.actor import Actor
from keepwell.workspaces.projects.authentication import caller


class KeyAuthentication(BaseAuthentication):
    """Sets `request.auth` to the key's actor. A key has no Django user."""

    schemes: tuple[str, ...] = ("Bearer",)

    def authenticate(self, request: Request) -> tuple[None, Actor]:
        return None, caller(request, schemes=self.schemes)


class PlanThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        rate_limits.admit(view.actor)
        return True


class HasRouteRole(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        view.actor.require(view.route.role, "This route")
        return True
