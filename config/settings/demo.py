"""Settings for `demo`: the operator's models, and a folder of its own for everything else."""

import os

import platformdirs

from config.settings.home import prepare_home

# The server's settings read these as they load. None of them may lead the demo to a real shop.
for name in (
    "DATABASE_URL",
    "REDIS_URL",
    "EMAIL_URL",
    "CELERY_BROKER_URL",
    "CELERY_RESULT_BACKEND",
    "COUNTERSIGN_URL",
    "COUNTERSIGN_SECRET_KEY",
):
    os.environ.pop(name, None)
real_home = prepare_home(os.environ.get("COUNTERSIGN_HOME") or platformdirs.user_data_dir("countersign"))
os.environ["COUNTERSIGN_HOME"] = str(real_home / "demo")
os.environ.setdefault("COUNTERSIGN_LOG_LEVEL", "WARNING")

from config.settings.server import *  # noqa: E402, F403
from config.settings.server import DATABASES  # noqa: E402

DEMO = True
ROOT_URLCONF = "config.console.demo.urls"
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "demo"
# Cookies ignore ports, and a real server may be running on this machine too.
SESSION_COOKIE_NAME = "countersign_demo_session"
# The next start makes the data afresh, so nothing need wait for the disk.
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
