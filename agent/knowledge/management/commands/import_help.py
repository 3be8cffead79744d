from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.utils.translation import gettext as _

from agent.knowledge.documents import MAX_FILE_BYTES, READERS
from agent.knowledge.imports import Replace, import_documents
from agent.knowledge.tasks import update_search_now
from orders.shops.actor import Actor
from orders.shops.commands import Command as BaseCommand
from orders.shops.commands import shop_named
from orders.shops.errors import Conflict, Invalid


class Command(BaseCommand):
    help = "Add or update help articles from a Markdown, text, HTML or PDF file, or from a folder of them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--shop", required=True, metavar="SLUG")
        parser.add_argument("--staff-only", action="store_true", help="hide the articles from customers")
        parser.add_argument("--replace", action="store_true", help="overwrite edits made in the console")

    def handle(self, *, path: Path, shop: str, staff_only: bool, replace: bool, **options: Any) -> None:
        actor = Actor.system(shop_named(shop))
        try:
            results = import_documents(
                actor=actor,
                files=self.files_at(path.resolve()),
                staff_only=staff_only,
                replace=Replace.ALWAYS if replace else Replace.UNLESS_EDITED,
            )
        except OSError as error:
            raise Invalid(f"{error.filename}: {error.strerror}.") from error
        except Conflict as conflict:
            raise Conflict(f"{conflict} " + _("Add --replace to overwrite it.")) from conflict
        update_search_now(actor.shop)
        for result in results:
            self.stdout.write(str(result))

    def files_at(self, path: Path) -> Iterator[tuple[str, bytes]]:
        """Names begin with the folder's, so that each of two folders can have its own faq.md."""
        folder, files = (path, self.documents_in(path)) if path.is_dir() else (path.parent, [path])
        for file in files:
            with file.open("rb") as content:
                yield file.relative_to(folder.parent).as_posix(), content.read(MAX_FILE_BYTES + 1)

    def documents_in(self, folder: Path) -> list[Path]:
        documents = []
        for file in sorted(folder.rglob("*")):
            if file.is_dir() or any(part.startswith(".") for part in file.relative_to(folder).parts):
                continue
            if file.suffix.lower() in READERS:
                documents.append(file)
            else:
                self.stdout.write(_("Left out %(file)s: not Markdown, text, HTML or PDF.") % {"file": file})
        if not documents:
            raise Invalid(_("%(folder)s holds no Markdown, text, HTML or PDF files.") % {"folder": folder})
        return documents
