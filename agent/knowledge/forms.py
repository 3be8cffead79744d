from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from agent.knowledge.documents import READERS
from agent.knowledge.models import MAX_TITLE_CHARACTERS
from orders.shops.forms import ConsoleForm


class AudienceForm(ConsoleForm):
    staff_only = forms.BooleanField(label=_("Staff only: hide from customers"), required=False)


class ArticleForm(AudienceForm):
    field_order = ["title", "body"]

    title = forms.CharField(label=_("Title"), max_length=MAX_TITLE_CHARACTERS)
    body = forms.CharField(
        label=_("Text"),
        widget=forms.Textarea({"rows": 18}),
        help_text=_("Markdown. Give each topic a heading, such as “## Delivery times”: answers link to it."),
    )
    # Django's own widget drops the microseconds that tell two versions apart.
    seen_at = forms.CharField(widget=forms.HiddenInput, required=False)

    def clean_seen_at(self) -> datetime | None:
        seen_at: datetime | None = forms.DateTimeField(required=False).clean(self.cleaned_data["seen_at"])
        return seen_at


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class ManyFilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, file) for file in data or [None]]


class UploadForm(AudienceForm):
    field_order = ["documents"]

    documents = ManyFilesField(
        label=_("Files"),
        widget=ManyFilesInput({"accept": ",".join(READERS)}),
        allow_empty_file=True,  # The reader refuses it, and says which file it was.
        help_text=_("Markdown, text, HTML or PDF, up to 100 at a time. Each becomes one article."),
    )
    replace = forms.BooleanField(label=_("Replace articles from files of the same name"), required=False)
