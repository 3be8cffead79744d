import os
import shutil
import ssl
import subprocess
from contextlib import contextmanager

import httpx2
import pytest

from tests.installation import ROOT
from tests.services import free_port, lacking, wait_until


class Nginx:
    """deploy/nginx.conf as it ships, but for its ports, name and certificate."""

    def __init__(self, folder):
        self.program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        self.folder, self.port, self.web_port = folder, free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.port}"

    def configure(self):
        files = ["-keyout", self.folder / "privkey.pem", "-out", self.folder / "fullchain.pem"]
        key = "-newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(["openssl", "req", "-x509", *key.split(), *files], check=True, capture_output=True)
        site = (ROOT / "deploy/nginx.conf").read_text()
        for theirs, ours in {
            "127.0.0.1:8000": f"127.0.0.1:{self.web_port}",
            "listen 80;": f"listen 127.0.0.1:{free_port()};",
            "listen 443 ": f"listen 127.0.0.1:{self.port} ",
            "/etc/letsencrypt/live/support.example.com": str(self.folder),
        }.items():
            assert theirs in site
            site = site.replace(theirs, ours)
        spools = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; user root; events {}\n"
            f"http {{ access_log access.log; {spools}\n{site} }}"
        )

    @contextmanager
    def running(self):
        self.configure()
        with subprocess.Popen(
            [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"]
        ) as server:
            try:
                wait_until((self.folder / "nginx.pid").exists, what="nginx")
                yield self
            finally:
                server.kill()

    def client(self, address="127.0.0.1", **options):
        trusted = ssl.create_default_context(cafile=self.folder / "fullchain.pem")
        transport = httpx2.HTTPTransport(verify=trusted, local_address=address)
        return httpx2.Client(base_url=self.url, transport=transport, timeout=30, trust_env=False, **options)


@pytest.fixture
def nginx(tmp_path):
    proxy = Nginx(tmp_path)
    if not proxy.program:
        lacking("nginx is not installed")
    with proxy.running():
        yield proxy
