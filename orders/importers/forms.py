from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from orders.importers.files.layout import Options
from orders.importers.files.tables import MAX_FILE_BYTES, MEGABYTE, too_large
from orders.importers.jobs import SOURCES
from orders.importers.models import Upload, UploadKind
from orders.shops.forms import ConsoleForm

# Django takes 1,000 fields in a form.
MAX_MATCHED_COLUMNS = 500


class UploadForm(ConsoleForm):
    kind = forms.ChoiceField(label=_("What is in it"), choices=UploadKind, initial=UploadKind.ORDERS)
    file = forms.FileField(label=_("File"), allow_empty_file=True)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        file = self.fields["file"]
        file.help_text = _("CSV or xlsx, up to %(limit)d MB.") % {"limit": MAX_FILE_BYTES // MEGABYTE}
        file.widget.attrs |= {
            "accept": ".csv,.tsv,.txt,.xlsx",
            "data-max-bytes": MAX_FILE_BYTES,
            "data-too-large": too_large(),
        }


class ReadingForm(ConsoleForm):
    """The owner's say in how a file is read: which column is which, and the answer to its question."""

    turn = forms.IntegerField(widget=forms.HiddenInput, min_value=0)

    def __init__(self, data: Any, upload: Upload) -> None:
        super().__init__(data, initial={"turn": upload.turn})
        self.upload = upload
        self.columns = upload.reading.get("columns", [])[:MAX_MATCHED_COLUMNS]
        choices = [
            ("", _("Not read")),
            *((name, field.label) for name, field in SOURCES[upload.kind].fields.items()),
        ]
        for index, column in enumerate(self.columns):
            self.fields[f"column_{index}"] = forms.ChoiceField(
                label=column["header"],
                choices=choices,
                initial=column["field"],
                required=False,
                widget=forms.Select({"class": "cs-input"}),
            )
        if question := upload.reading.get("question"):
            self.fields["answer"] = forms.ChoiceField(
                label=_("Which is right?"),
                choices=question["answers"],
                required=False,
                widget=forms.RadioSelect,
            )

    def matched_rows(self) -> list[tuple[Any, str]]:
        return self._rows(matched=True)

    def unmatched_rows(self) -> list[tuple[Any, str]]:
        return self._rows(matched=False)

    def _rows(self, *, matched: bool) -> list[tuple[Any, str]]:
        return [
            (self[f"column_{index}"], column["example"])
            for index, column in enumerate(self.columns)
            if bool(column["field"]) == matched
        ]

    def options(self) -> Options:
        options = Options(**self.upload.options)
        changed = {
            column["header"]: self.cleaned_data[name]
            for index, column in enumerate(self.columns)
            if (name := f"column_{index}") in self.data and self.cleaned_data[name] != column["field"]
        }
        # A field that is given to another column leaves the one that had it.
        taken = set(changed.values()) - {""}
        options.columns = {
            header: ours for header, ours in options.columns.items() if ours not in taken
        } | changed
        if self.cleaned_data.get("answer"):
            setattr(options, self.upload.reading["question"]["option"], self.cleaned_data["answer"])
        return options
