"""Chromium, and PostgreSQL and Redis on loopback, for one test run.

`python -m tests.services COMMAND...` runs a command with TEST_DATABASE_URL set to a new PostgreSQL server.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis


def lacking(reason):
    """Skip a test that this machine cannot run. CI must be able to run them all."""
    if os.environ.get("CI"):
        pytest.fail(f"CI may not skip this test: {reason}")
    pytest.skip(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(check, seconds=60, what="the condition"):
    """Return the first true result of `check`. Connection errors count as "not yet"."""
    deadline, error = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if result := check():
                return result
        except (OSError, psycopg.OperationalError, redis.ConnectionError) as caught:
            error = caught
        time.sleep(0.05)
    raise TimeoutError(f"Waited {seconds} s for {what}.") from error


def launch_chromium(playwright):
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None) or lacking("Chromium is not installed")
    return playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


def postgres_folder():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    return Path(found[-1]).parent if found else None


@contextmanager
def running_postgres():
    """Yield the server's URL, without a database name."""
    programs, port = postgres_folder() or lacking("PostgreSQL is not installed"), free_port()
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run([programs / "initdb", "-D", "data", *options], check=True, **quietly)
        options = ["-F", "-h", "127.0.0.1", "-p", str(port), "-k", folder, "-N", "300"]
        with subprocess.Popen([programs / "postgres", "-D", "data", *options], **quietly) as server:
            url = f"postgres://postgres@127.0.0.1:{port}"
            try:
                wait_until(lambda: psycopg.connect(f"{url}/postgres").close() or True, what="PostgreSQL")
                yield url
            finally:
                server.send_signal(signal.SIGINT)


def new_database(server_url):
    name = f"countersign_{time.time_ns()}"
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url}/{name}"


class RedisServer:
    def __init__(self):
        self.program = shutil.which("redis-server") or lacking("Redis is not installed")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen([self.program, *options], stdout=subprocess.DEVNULL)
        with redis.Redis.from_url(self.url) as client:
            wait_until(client.ping, what="Redis")
        return self

    def kill(self, *exception):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill


@contextmanager
def many_machine_services():
    """Yield a Redis server, and the settings that point an installation at it and at a new database."""
    with RedisServer() as redis_server, running_postgres() as postgres:
        yield redis_server, {"DATABASE_URL": new_database(postgres), "REDIS_URL": redis_server.url}


if __name__ == "__main__":
    with running_postgres() as server:
        code = subprocess.call(sys.argv[1:], env={**os.environ, "TEST_DATABASE_URL": f"{server}/postgres"})
    sys.exit(code)
