import subprocess
import sys

import pytest

from tests.browser.main_job import do_the_main_job
from tests.installation import ROOT, Installation

pytestmark = pytest.mark.processes
PACKAGES = ("agent", "approvals", "config", "orders")


def files_under(folder, names):
    found = (path for name in names for path in (folder / name).rglob("*"))
    return {path.relative_to(folder).as_posix() for path in found if path.is_file() and path.suffix != ".pyc"}


def test_the_wheel_is_whole_and_its_demo_does_the_main_job(embedding_model, new_page, tmp_path):
    site = tmp_path / "site"
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-compile", "--quiet"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, ROOT], check=True)

    templates = {f"config/{name}" for name in files_under(ROOT, ["templates"])}
    assert files_under(site, PACKAGES) == files_under(ROOT, PACKAGES) | templates

    with Installation(tmp_path / "home", [site / "bin" / "countersign"], PYTHONPATH=str(site)) as installed:
        demo = installed.serve("demo")
        do_the_main_job(new_page, demo.url)
        assert "Traceback" not in demo.output()
