"""The product as its operator runs it: real commands and processes on a data folder of their own."""

import os
import signal
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

from tests.services import free_port, wait_until

ROOT = Path(__file__).resolve().parent.parent
OUR_SETTINGS = ("COUNTERSIGN_", "OPENAI_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL", "DJANGO_", "CELERY_")


class Process:
    def __init__(self, command, env, log, url=None):
        self.log, self.url = log, url
        with log.open("ab") as output:
            self.popen = subprocess.Popen(
                command, env=env, cwd=ROOT, stdout=output, stderr=output, start_new_session=True
            )

    def output(self):
        return self.log.read_text()

    def wait_until_ready(self):
        def healthy():
            assert self.popen.poll() is None, self.output()
            return urllib.request.urlopen(f"{self.url}/healthz", timeout=10).status == 200

        wait_until(healthy, 180, "the server")
        return self

    def kill(self):
        if self.popen.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


class Installation:
    def __init__(self, home, program=(sys.executable, str(ROOT / "manage.py")), **settings):
        self.home, self.program, self.processes = Path(home), list(program), []
        self.home.mkdir(parents=True, exist_ok=True)
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == "COUNTERSIGN_MODEL_CACHE" or not name.startswith(OUR_SETTINGS)
        }
        self.env = {**inherited, "COUNTERSIGN_HOME": str(home), "PYTHONUNBUFFERED": "1", **settings}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.kill()

    def run(self, *arguments, stdin=""):
        """Run a command that must succeed, and return what it printed."""
        command = [*self.program, *map(str, arguments)]
        result = subprocess.run(command, env=self.env, input=stdin, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def python(self, code):
        """Run code against this installation's database."""
        return self.run("shell", "--no-imports", "--command", code)

    def start(self, command, url=None):
        self.processes.append(Process(command, self.env, self.home / f"{len(self.processes)}.log", url))
        return self.processes[-1]

    def serve(self, command="serve", port=None, wait=True):
        port = port or free_port()
        server = self.start([*self.program, command, "--port", str(port)], f"http://127.0.0.1:{port}")
        return server.wait_until_ready() if wait else server

    def celery(self, *arguments):
        return self.start([sys.executable, "-m", "celery", "-A", "config.celery", *arguments])
