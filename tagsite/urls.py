from csp.decorators import csp_update
from django.contrib import admin
from django.urls import include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView

from tagsite import health

admin.autodiscover()  # here, so that commands start without it

# Swagger UI styles its elements inline.
api_docs = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(
    TemplateView.as_view(template_name="api_docs.html")
)

urlpatterns = [
    # The busiest routes come first.
    path("api/v1/", include("recommender.api_urls")),
    path("api/v1/", include("catalog.api.urls")),
    path("api/v1/", include("survey.api")),
    path("api/v1/", include("runs.api")),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("api/v1/docs/", api_docs, name="api-docs"),
    path("", include("catalog.urls")),
    path("", include("recommender.urls")),
    path("", include("survey.urls")),
    path("accounts/", include("django.contrib.auth.urls")),
    path("admin/", admin.site.urls),
    path("health/live", health.live, name="health-live"),
    path("health/ready", health.ready, name="health-ready"),
]

handler400 = "tagsite.failures.bad_request"
handler403 = "tagsite.failures.forbidden"
handler404 = "tagsite.failures.not_found"
handler500 = "tagsite.failures.server_error"
