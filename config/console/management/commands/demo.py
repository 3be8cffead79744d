from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from agent.llm.provider import is_configured
from config.console.demo.shop import create_demo_shop
from config.serving import listen, run_server
from orders.shops.commands import Command as BaseCommand
from orders.shops.errors import Refusal


class Command(BaseCommand):
    help = "Serve a sample shop on this machine, made afresh each time, with one-click sign-in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)

    def prepare_database(self) -> None:
        """Not yet: `handle` first makes sure that the database is the demo's, and that it is not in use."""

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.DEMO:
            raise Refusal("The demo has settings of its own. Start it as: countersign demo")
        try:
            in_use = FileLock(settings.HOME / "demo.lock").acquire(blocking=False)
        except Timeout:
            raise Refusal("The demo is running already. Stop it, or set another COUNTERSIGN_HOME.") from None
        with in_use:
            listener = listen("127.0.0.1", options["port"])
            self.say("Making a sample shop…")
            self.make_shop_afresh()
            if not is_configured():
                self.say("No language model is set, so the built-in assistant answers. See OPENAI_API_KEY.")
            self.say("Mail is printed here and not sent. Ctrl+C stops the demo.")
            self.say(f"\nOpen {settings.SITE_URL}/\n")
            run_server(listener)

    def make_shop_afresh(self) -> None:
        connection.close()
        for suffix in ("", "-wal", "-shm"):
            Path(f"{connection.settings_dict['NAME']}{suffix}").unlink(missing_ok=True)
        super().prepare_database()
        create_demo_shop()
        connection.close()

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()
