"""The one settings file. docs/deployment.md lists the environment variables that it reads."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

from tagsite.connections import REDIS, bucket, database, verified
from tagsite.environment import address, choice, number, open_home, setting, stored_secret_key
from tagsite.wiring import *  # noqa: F403

django_stubs_ext.monkeypatch()
env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = (PACKAGE.parent / "manage.py").exists()
# A wheel carries the templates and static files inside the package.
ASSETS = PACKAGE.parent if IN_CHECKOUT else PACKAGE
HOME = open_home(Path(env.str("TAGSITE_HOME", "") or (ASSETS if IN_CHECKOUT else Path.home()) / ".tagsite"))

DEBUG = env.bool("TAGSITE_DEBUG", False)
SECRET_KEY = env.str("TAGSITE_SECRET_KEY", "") or stored_secret_key(HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.str("TAGSITE_HOSTS", "").replace(",", " ").split()]

INSTALLED_APPS = [
    "tagsite",
    "catalog",
    "runs",
    "transfer",
    "survey",
    "recommender",
    "tagsite.admin_site.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",  # for its copy of htmx
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "tagsite.middleware.RefusalMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "tagsite.page_middleware.CSPMiddleware",
    "tagsite.page_middleware.SessionMiddleware",
    "tagsite.page_middleware.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "tagsite.page_middleware.AuthenticationMiddleware",
    "tagsite.page_middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "tagsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "catalog.access.template_context",
            ],
            "builtins": ["core.templatetags.showing", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
TIME_ZONE = setting("TAGSITE_TIME_ZONE", "UTC", ZoneInfo, "a zone such as Europe/Berlin").key
USE_I18N = False

# Data

DATABASES = {"default": database(address("DATABASE_URL", "postgres", "sqlite"), HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Rate limits count in the database, so they hold across web processes and while Redis is down.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "tagsite_cache",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    }
}

STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": HOME / "files"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket_name := env.str("TAGSITE_S3_BUCKET", ""):
    STORAGES["default"] = bucket(bucket_name, env.str("TAGSITE_S3_PREFIX", ""))

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# Runs

REDIS_URL = address("REDIS_URL", "redis")
BROKER_FILE = HOME / "broker.sqlite3"
CELERY_BROKER_URL = verified(REDIS_URL) or f"sqla+sqlite:///{BROKER_FILE}"
CELERY_BROKER_TRANSPORT_OPTIONS = REDIS if REDIS_URL else {}
# A run that has shown no sign of life for this long is given to another worker.
RUN_SILENCE = timedelta(seconds=number("TAGSITE_RUN_SILENCE_SECONDS", 60))
RUN_ATTEMPTS = 3
# For collections whose admin has named none. Empty picks one from the text.
TEXT_ENCODER = env.str("TAGSITE_TEXT_ENCODER", "").strip()
VERSIONS_KEPT = number("TAGSITE_VERSIONS_KEPT", 5)
MODEL_MEMORY_MB = number("TAGSITE_MODEL_MEMORY_MB", 2048)

# Accounts and safety

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "catalog.access.ManagerBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
CSRF_FAILURE_VIEW = "tagsite.failures.unverified_form"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "collections"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_CLIENT_IP_CALLABLE = "core.limits.client_address"
AXES_LOCKOUT_TEMPLATE = "registration/locked_out.html"
AXES_VERBOSE = False
AXES_DISABLE_ACCESS_LOG = True

_email = setting("EMAIL_URL", "consolemail://", env.email_url_config, "like smtp+tls://host:587")
vars().update(_email)
EMAIL_BACKEND, EMAIL_DELIVERY = "tagsite.mail.BackgroundBackend", _email["EMAIL_BACKEND"]
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("TAGSITE_EMAIL_FROM", "tagsite@localhost")

DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20
UPLOAD_LIMIT = number("TAGSITE_UPLOAD_LIMIT_MB", 10_240) * 2**20

BEHIND_TLS_PROXY = env.bool("TAGSITE_BEHIND_TLS_PROXY", False)
if BEHIND_TLS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:", "https:", "http:"],  # items' pictures live elsewhere
        "base-uri": [NONE],
        "object-src": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "catalog.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PARSER_CLASSES": ["core.api.json.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["core.api.json.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "core.api.schema.Schema",
    "EXCEPTION_HANDLER": "core.api.problems.handle_exception",
    "NUM_PROXIES": int(BEHIND_TLS_PROXY),
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "tagsite",
    "DESCRIPTION": "Send a token as `Authorization: Bearer TOKEN`. `tagsite create_token NAME` makes one.",
    "VERSION": "1",
    "TAGS": [{"name": name} for name in ("suggestions", "items", "runs", "relevance")],  # these come first
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    # A signed-in browser sends its cookie by itself, and a page cannot set one that is typed in.
    "AUTHENTICATION_WHITELIST": ["catalog.api.authentication.BearerAuthentication"],
    "SCHEMA_PATH_PREFIX": r"/api/v1(/collections/\{collection\})?",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(asctime)s %(levelname)s %(name)s %(message)s",
        },
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": choice("TAGSITE_LOG_FORMAT", "text", "json"),
        }
    },
    "root": {
        "handlers": ["stderr"],
        "level": choice("TAGSITE_LOG_LEVEL", "WARNING", "DEBUG", "INFO", "ERROR", "CRITICAL"),
    },
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
