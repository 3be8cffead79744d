"""What `import_orders` and `import_products` share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from io import TextIOWrapper
from pathlib import Path
from typing import Any, ClassVar

from django.utils.translation import gettext as _

from orders.importers.batches import process_to_itself
from orders.importers.files.layout import Options
from orders.importers.files.problems import BadFile, MissingColumns, Question
from orders.importers.files.source import Source
from orders.importers.files.summary import Summary
from orders.importers.report import Report
from orders.shops.actor import Actor
from orders.shops.commands import Command, shop_named
from orders.shops.errors import Invalid


def column_pair(text: str) -> tuple[str, str]:
    theirs, equals, ours = text.rpartition("=")
    if not (theirs and equals):
        raise ArgumentTypeError("write it as THEIRS=OURS, such as 'Order ref=order_id'")
    return theirs.strip(), ours.strip().lower()


class ImportCommand(Command):
    source: ClassVar[type[Source]]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a CSV or xlsx file")
        parser.add_argument("--shop", required=True, metavar="SLUG")
        parser.add_argument(
            "--dry-run", action="store_true", help="report what would happen, and change nothing"
        )
        parser.add_argument(
            "--map",
            type=column_pair,
            action="append",
            default=[],
            metavar="THEIRS=OURS",
            help=f"read a column as one of: {', '.join(self.source.fields)}; THEIRS= leaves it out",
        )
        parser.add_argument("--sheet", default="", help="the workbook's sheet, if several could be meant")

    def handle(self, *args: Any, **given: Any) -> None:
        actor, path = Actor.system(shop_named(given["shop"])), Path(given["file"])
        options = Options(
            dict(given["map"]), given.get("date_order") or "", given.get("decimal") or "", given["sheet"]
        )
        if isinstance(sys.stdout, TextIOWrapper):  # A column's name may be beyond the terminal's encoding.
            sys.stdout.reconfigure(errors="replace")
        unchanged = _("Nothing was imported.")
        try:
            if not path.is_file():
                raise Invalid(_("There is no file at %(path)s.") % {"path": path})
            with (
                process_to_itself(),
                path.open("rb") as file,
                self.source(actor, file, options, self.show_row) as source,
            ):
                summary = source.check()
                self.clear_progress()
                self.describe(source, summary)
                report = source.save(
                    wait=True, dry_run=given["dry_run"], progress=lambda done: self.show_saved(done, summary)
                )
        except Question as question:
            flag = "--" + question.option.replace("_", "-")
            ways = [
                f"  {flag} {answer}" + (f"  ({means})" if means != answer else "")
                for answer, means in question.answers
            ]
            raise Invalid(
                "\n".join([str(question), _("Run it again with one of:"), *ways, unchanged])
            ) from question
        except MissingColumns as error:
            raise Invalid(f"{error}\n{_('Match them with --map THEIRS=OURS.')} {unchanged}") from error
        except BadFile as error:
            raise Invalid(f"{error}\n{unchanged}") from error
        except OSError as error:
            raise Invalid(f"{path}: {error.strerror or error}") from error
        finally:
            self.clear_progress()
        self.tell(report, dry_run=given["dry_run"])

    def describe(self, source: Source, summary: Summary) -> None:
        layout, say = source.layout, self.stdout.write
        say(str(layout.format.label))
        read = [
            f"{layout.header_of(name)} as {name}"
            for name in layout.positions
            if layout.header_of(name) != f"“{name}”"
        ]
        if read:
            say(_("Read: %(columns)s") % {"columns": ", ".join(read)})
        if unread := layout.unread_headers():
            say(_("Not read: %(columns)s") % {"columns": ", ".join(unread)})
        for line in self.figures(summary):
            say(line)
        for line in summary.left_out.lines():
            say(f"{_('Left out:')} {line}")
        for line in summary.notes.lines():
            say(f"{_('Note:')} {line}")

    def figures(self, summary: Summary) -> list[str]:
        raise NotImplementedError

    def tell(self, report: Report, *, dry_run: bool) -> None:
        for conflict in report.conflicts:
            self.stdout.write(f"{_('Conflict:')} {conflict}")
        if more := report.conflict_count - len(report.conflicts):
            self.stdout.write(_("There are %(count)d more conflicts.") % {"count": more})
        counts = {
            "added": f"{report.added:,}",
            "updated": f"{report.updated:,}",
            "unchanged": f"{report.unchanged:,}",
        }
        self.stdout.write(_("%(added)s added, %(updated)s updated, %(unchanged)s unchanged.") % counts)
        if dry_run:
            self.stdout.write(_("This was a dry run: nothing was changed."))

    def show_row(self, row_number: int) -> None:
        self.show(_("Checking row %(row)s") % {"row": f"{row_number:,}"})

    def show_saved(self, report: Report, summary: Summary) -> None:
        self.show(_("%(done)s of %(all)s") % {"done": f"{report.count:,}", "all": f"{summary.records:,}"})

    def clear_progress(self) -> None:
        self.show("")

    def show(self, text: str) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"\r\x1b[K{text}", str, ending="")
            self.stderr.flush()
