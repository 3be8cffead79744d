import atexit
import os
import shutil
import tempfile

# Nothing in the developer's environment may reach a real shop, model or mailbox.
for name in list(os.environ):
    if name.startswith(("OPENAI_", "COUNTERSIGN_")) and name != "COUNTERSIGN_MODEL_CACHE":
        del os.environ[name]
for name in ("REDIS_URL", "EMAIL_URL"):
    os.environ.pop(name, None)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ["COUNTERSIGN_HOME"] = tempfile.mkdtemp(prefix="countersign-test-")
atexit.register(shutil.rmtree, os.environ["COUNTERSIGN_HOME"], ignore_errors=True)

from config.settings.server import *  # noqa: E402, F403
from config.settings.server import DATABASES, HOME, MIDDLEWARE  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, not memory, so that threads contend for it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

# It lists every static file for each test client. The tests with real servers cover it.
MIDDLEWARE.remove("servestatic.middleware.ServeStaticMiddleware")
EMBEDDED_WORKER = False
CELERY_TASK_ALWAYS_EAGER = True
CELERY_TASK_EAGER_PROPAGATES = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
