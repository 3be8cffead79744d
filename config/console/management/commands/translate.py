import re
import shutil
from argparse import ArgumentParser
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from babel.messages.pofile import read_po
from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.template import Engine
from django.utils.translation import to_locale

PACKAGES = ("agent", "approvals", "config", "orders")
LANGUAGE = re.compile(r"[a-z]{2,3}(_[A-Za-z]{2,4})?")


class Command(BaseCommand):
    help = "Create or update a language's catalogue in the data folder, and compile what is translated in it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("language", help="such as de or pt-BR")

    def handle(self, *args: Any, **options: Any) -> None:
        locale = to_locale(options["language"].replace("_", "-"))
        if not LANGUAGE.fullmatch(locale):
            raise CommandError(f"“{options['language']}” is not a language such as de or pt-BR.")
        # makemessages reads the current folder and writes beside the templates, so it gets a copy.
        with TemporaryDirectory() as folder, chdir(folder):
            skipped = shutil.ignore_patterns("__pycache__", "migrations", "static", "templates")
            for package in PACKAGES:
                shutil.copytree(import_module(package).__path__[0], package, ignore=skipped)
            shutil.copytree(Engine.get_default().dirs[0], "templates")
            call_command("makemessages", locale=[locale], add_location="file", verbosity=0)
            call_command("compilemessages", locale=[locale], verbosity=0)
        catalogue = Path(settings.LOCALE_PATHS[0], locale, "LC_MESSAGES", "django.po")
        with catalogue.open("rb") as file:
            texts = [text for text in read_po(file) if text.id]
        done = sum(1 for text in texts if text.string and all(text.string) and not text.fuzzy)
        self.stdout.write(f"{catalogue}\n{done} of {len(texts)} texts are translated.")
        self.stdout.write("After editing that file, run this command again and restart the server.")
