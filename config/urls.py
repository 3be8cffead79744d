from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from agent.api import api as agent_api
from config.health import healthz
from orders.shops.console import site
from orders.shops.http import allow_inline_styles

admin.autodiscover()

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index"), name="home"),
    path("healthz", healthz, name="healthz"),
    path("admin/", site.urls),
    path("", include("orders.shops.urls")),
    path("", include("orders.stores.urls")),
    path("", include("approvals.urls")),
    path("", include("agent.chat.urls")),
    path("", include("agent.knowledge.urls")),
    path("api/v1/openapi.json", SpectacularAPIView.as_view(), {"format": "json"}, name="screen-api-schema"),
    path(
        "api/v1/docs",
        allow_inline_styles(SpectacularSwaggerSplitView.as_view(url_name="screen-api-schema")),
        name="screen-api-docs",
    ),
    path("api/agent/", agent_api.urls),
    path("api/v1/", include("orders.api.urls")),
]
