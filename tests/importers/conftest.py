import io

import pytest
from django.core.management import call_command

from agent.knowledge.tasks import follow_catalogue
from orders.signals import catalogue_changed


@pytest.fixture(autouse=True)
def without_search():
    """Search has tests of its own, and its model is slow to load."""
    catalogue_changed.disconnect(follow_catalogue)
    yield
    catalogue_changed.connect(follow_catalogue)


@pytest.fixture
def run_import(shop, tmp_path):
    """Runs the command on a path, bytes or text, and gives what it printed."""

    def run(content, *options, command="import_orders"):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "file.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        output = io.StringIO()
        call_command(command, str(path), "--shop", shop.slug, *options, stdout=output)
        return output.getvalue()

    return run
