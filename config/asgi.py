"""The ASGI application: Django, a lean way in to the agent API, /mcp, and what runs beside them."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings.server")
django.setup(set_prefix=False)

from config.routing import Application  # noqa: E402

application = Application()
