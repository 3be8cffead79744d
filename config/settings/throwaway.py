"""Settings for `evaluate`: the operator's models, and a temporary folder for everything else."""

import atexit
import os
import shutil
import tempfile

# The server's settings read these as they load, and create the data folder.
for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"):
    os.environ.pop(name, None)
os.environ["COUNTERSIGN_HOME"] = tempfile.mkdtemp(prefix="countersign-throwaway-")
os.environ.setdefault("COUNTERSIGN_LOG_LEVEL", "WARNING")
atexit.register(shutil.rmtree, os.environ["COUNTERSIGN_HOME"], ignore_errors=True)

from config.settings.server import *  # noqa: E402, F403

THROWAWAY = True
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
CELERY_TASK_ALWAYS_EAGER = True
MESSAGES_PER_MINUTE = 1_000  # A scenario types faster than anyone.
