"""Where each interface is mounted."""

from django.urls import include, path
from drf_spectacular.views import SpectacularSwaggerSplitView

from keepwell.interfaces.api import health, problems, reference

urlpatterns = [
    path("v1/", include("keepwell.interfaces.api.urls")),
    path("mem0/", include("keepwell.interfaces.mem0.urls")),
    path("stripe/", include("keepwell.billing.payments.urls")),
    path("accounts/", include("keepwell.workspaces.accounts.urls")),
    path("accounts/", include("allauth.urls")),
    path("", include("keepwell.interfaces.dashboard.urls")),
    path("healthz", health.Alive.as_view()),
    path("readyz", health.Ready.as_view()),
    path("openapi.json", reference.Schema.as_view(), name="schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="schema")),
]

handler400 = problems.bad_request
handler404 = problems.no_such_route
handler500 = problems.server_error
