from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from agent.llm.provider import is_configured
from config.serving import listen, run_server
from orders.shops.commands import Command as BaseCommand
from orders.shops.models import Shop


class Command(BaseCommand):
    help = "Run the server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, **options: Any) -> None:
        listener = listen(options["host"], options["port"])
        lines = [f"Staff console: {settings.SITE_URL}/admin/"]
        slugs = Shop.objects.order_by("slug").values_list("slug", flat=True)[:10]
        lines += [f"Customer chat: {settings.SITE_URL}/chat/{slug}/" for slug in slugs]
        if not slugs:
            lines.append("There is no shop yet. Make one with: countersign create_shop SLUG --owner EMAIL")
        if settings.EMAIL_IS_PRINTED:
            lines.append(
                "EMAIL_URL is not set, so mail, sign-in codes included, is printed here and not sent."
            )
        if not is_configured():
            lines.append("No language model is set, so the built-in assistant answers. See OPENAI_API_KEY.")
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
        connection.close()
        run_server(listener)
