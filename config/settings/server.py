"""Settings of the real server. docs/configuration.md describes each environment variable."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
import platformdirs
from csp.constants import NONE, SELF

from config.settings.accounts import *  # noqa: F403
from config.settings.console import UNFOLD  # noqa: F401
from config.settings.home import prepare_home, stored_secret_key

django_stubs_ext.monkeypatch()
env = environ.Env()
PACKAGE = Path(__file__).resolve().parent.parent

HOME = prepare_home(env.str("COUNTERSIGN_HOME", "") or platformdirs.user_data_dir("countersign"))
SECRET_KEY = env.str("COUNTERSIGN_SECRET_KEY", "") or stored_secret_key(HOME)
DEBUG = env.bool("COUNTERSIGN_DEBUG", False)
DEMO = False

SITE_URL_IS_SET = bool(env.str("COUNTERSIGN_URL", ""))
SITE_URL = (env.str("COUNTERSIGN_URL", "") or "http://127.0.0.1:8000").rstrip("/")
SITE_HOST = urlsplit(SITE_URL).hostname
ALLOWED_HOSTS = [SITE_HOST, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL_IS_SET else []

HTTPS = SITE_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
# Subdomains and the preload list are the domain owner's decision, not an application's.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "config.console",
    "agent",
    "agent.analyst",
    "agent.chat",
    "agent.knowledge",
    "approvals",
    "approvals.notices",
    "orders",
    "orders.importers",
    "orders.stores",
    "orders.shops",
    "unfold.apps.BasicAppConfig",
    "unfold.contrib.filters",
    "django.contrib.admin.apps.SimpleAdminConfig",  # config.urls loads the pages, which few commands need.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "csp",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "ninja",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "config.cache.RedisOutageMiddleware",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the templates inside the package; a checkout has them beside it.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_USE_MANIFEST = False
SERVESTATIC_USE_STATIC_ROOT = False
SERVESTATIC_AUTOREFRESH = DEBUG

LANGUAGE_CODE = "en"
LOCALE_PATHS = [HOME / "locale"]
TIME_ZONE = "UTC"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, dict[str, Any]]
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "countersign.sqlite3"}}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # SQLite has no row locks, so every transaction takes the one write lock as it begins.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA mmap_size=1073741824",
    }
else:
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 20, "timeout": 30}

REDIS_URL = env.str("REDIS_URL", "")
CACHES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "config.cache.SharedRedisCache", "LOCATION": REDIS_URL}
    if REDIS_URL
    else {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 200_000}}
}
EMBEDDED_WORKER = not REDIS_URL
CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = {} if REDIS_URL else {"polling_interval": 0.1}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # Every task is a sweep, so no schedule file is needed.
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # A sweep finds what a lost message would have started.
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

EMAIL_IS_PRINTED = not env.str("EMAIL_URL", "")
globals().update(env.email_url_config(env.str("EMAIL_URL", "") or "consolemail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("COUNTERSIGN_FROM_EMAIL", "") or f"countersign@{SITE_HOST}"

OPENAI_API_KEY = env.str("OPENAI_API_KEY", "")
OPENAI_BASE_URL = env.str("OPENAI_BASE_URL", "")
OPENAI_MODEL = env.str("OPENAI_MODEL", "") or "gpt-6.2-sol"
LLM_PROTOCOL = env.str("COUNTERSIGN_LLM_PROTOCOL", "") or ("chat" if OPENAI_BASE_URL else "responses")
LLM_REASONING_EFFORT = env.str("COUNTERSIGN_REASONING_EFFORT", "low" if LLM_PROTOCOL == "responses" else "")
LLM_TIMEOUT_SECONDS = env.float("COUNTERSIGN_LLM_TIMEOUT", 45)
LLM_HISTORY_CHARACTERS = env.int("COUNTERSIGN_HISTORY_CHARACTERS", 48_000)
EMBEDDING_MODEL = env.str("COUNTERSIGN_EMBEDDING_MODEL", "") or "Xenova/all-MiniLM-L6-v2"
MODEL_CACHE = Path(env.str("COUNTERSIGN_MODEL_CACHE", "") or platformdirs.user_cache_dir("countersign"))

MESSAGES_PER_MINUTE = env.int("COUNTERSIGN_MESSAGES_PER_MINUTE", 30)
MODEL_CALLS_PER_RUN = env.int("COUNTERSIGN_MODEL_CALLS_PER_RUN", 8)
WRITE_CALLS_PER_RUN = env.int("COUNTERSIGN_WRITE_CALLS_PER_RUN", 3)
WRITE_CALLS_PER_HOUR = env.int("COUNTERSIGN_WRITE_CALLS_PER_HOUR", 20)
QUERY_TIMEOUT_SECONDS = env.float("COUNTERSIGN_QUERY_TIMEOUT", 10)
LEASE_SECONDS = min(env.float("COUNTERSIGN_LEASE_SECONDS", 30), 60)
SWEEP_SECONDS = env.float("COUNTERSIGN_SWEEP_SECONDS", 5)
SYNC_SECONDS = env.float("COUNTERSIGN_SYNC_SECONDS", 300)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["orders.shops.rest.ActorAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["orders.shops.rest.HasActor"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "orders.shops.rest.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Countersign screen API",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "config.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        **{
            package: {"level": env.str("COUNTERSIGN_LOG_LEVEL", "INFO").upper()}
            for package in ("agent", "approvals", "config", "orders")
        },
    },
}
