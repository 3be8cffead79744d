"""A file on its way in: checked from first row to last, and only then saved."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from tempfile import TemporaryFile
from typing import IO, Any, ClassVar, Self

from django.utils.translation import gettext as _

from orders.importers.files.fields import Field
from orders.importers.files.layout import Layout, Options
from orders.importers.files.summary import Summary
from orders.importers.formats.base import Format
from orders.importers.report import Report
from orders.importers.writer import Progress
from orders.shops import audit
from orders.shops.actor import Actor, Scope


class Source(ABC):
    noun: ClassVar[str]
    formats: ClassVar[Sequence[Format]]
    fields: ClassVar[Mapping[str, Field]]

    def __init__(
        self,
        actor: Actor,
        file: IO[bytes],
        options: Options,
        tick: Callable[[int], None] = lambda row_number: None,
    ) -> None:
        actor.require_scope(Scope.IMPORT)
        self.actor = actor
        self.layout: Layout[Any] = Layout(file, self.formats, self.fields, options, tick)
        self.summary = Summary()

    def __enter__(self) -> Self:
        self.scratch = TemporaryFile()
        return self

    def __exit__(self, *exception: object) -> None:
        self.scratch.close()

    def check(self) -> Summary:
        """Raises `BadFile` or `Question`, and changes nothing."""
        self._check()
        for sheet in self.layout.unread_sheets:
            self.summary.left_out.add(_("Other sheets"), sheet)
        return self.summary

    def save(self, *, wait: bool = False, dry_run: bool = False, progress: Progress | None = None) -> Report:
        report = self._save(wait=wait, dry_run=dry_run, progress=progress)
        if not dry_run:
            counts = {name: count for name, count in asdict(report).items() if isinstance(count, int)}
            audit.record(f"{self.noun}.imported", actor=self.actor, target=None, **counts)
        return report

    @abstractmethod
    def _check(self) -> None: ...

    @abstractmethod
    def _save(self, **how: Any) -> Report: ...
