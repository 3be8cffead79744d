from datetime import date, timedelta
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.timesince import timesince
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from orders.importers import uploads
from orders.importers.files.layout import Options
from orders.importers.forms import ReadingForm, UploadForm
from orders.importers.models import Upload, UploadState
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import Banner, MenuItem, Section, site
from orders.shops.forms import refusals_shown_in

STALE_AFTER = timedelta(hours=48)
LISTED_UPLOADS = 20

site.menu.append(
    MenuItem(Section.RECORDS, gettext_lazy("Import"), "upload_file", "admin:imports", OWNERS, 80)
)


@site.banner
def stale_orders(actor: Actor) -> Banner | None:
    updated_at = actor.shop.orders_updated_at
    if updated_at is None or timezone.now() - updated_at < STALE_AFTER:
        return None
    text = _(
        "Orders were last updated %(age)s ago. Customers cannot see newer ones, "
        "and refunds made in your store since then are not known here."
    ) % {"age": timesince(updated_at, depth=1)}
    return (
        Banner(text, reverse("admin:imports"), _("Import orders")) if actor.has_role(OWNERS) else Banner(text)
    )


@site.page("imports/", "imports", OWNERS)
def imports(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        file, kind = form.cleaned_data["file"], form.cleaned_data["kind"]
        with refusals_shown_in(form, "file"):
            upload = uploads.receive_upload(
                actor=actor, kind=kind, file=file, filename=file.name, size=file.size
            )
            return redirect("admin:upload", upload.pk)
    recent = Upload.objects.visible_to(actor).defer("reading").order_by("-created_at")[:LISTED_UPLOADS]
    return site.render(request, "importers/imports.html", title=_("Import"), form=form, uploads=recent)


@site.page("imports/<uuid:upload_id>/", "upload", OWNERS)
def upload_page(request: HttpRequest, actor: Actor, upload_id: UUID) -> HttpResponse:
    upload = uploads.find_upload(actor, upload_id)
    if request.method == "POST":
        _act_on(request, actor, upload)
        return redirect("admin:upload", upload.pk)
    return site.render(
        request,
        "importers/upload.html",
        title=upload.filename,
        upload=upload,
        form=ReadingForm(None, upload),
        progress=_progress(upload),
        dates=[date.fromisoformat(day) for day in upload.outcome.get("dates", ()) if day],
    )


def _act_on(request: HttpRequest, actor: Actor, upload: Upload) -> None:
    if upload.state in (UploadState.IMPORTING, UploadState.DONE):
        return  # The button was pressed twice.
    form = ReadingForm(request.POST, upload)
    if not form.is_valid():
        messages.error(request, _("This page was out of date. Here is where the upload stands."))
        return
    upload.turn, options = form.cleaned_data["turn"], form.options()
    if "confirm" in request.POST and options == Options(**upload.options):
        uploads.confirm_upload(actor=actor, upload=upload)
        return
    uploads.check_again(actor=actor, upload=upload, options=options)
    if "confirm" in request.POST:
        messages.warning(request, _("You changed the columns, so look at the new preview before you import."))


@site.page("imports/<uuid:upload_id>/progress/", "upload_progress", OWNERS)
def upload_progress(request: HttpRequest, actor: Actor, upload_id: UUID) -> HttpResponse:
    return JsonResponse(_progress(uploads.find_upload(actor, upload_id)))


@site.page("imports/<uuid:upload_id>/stop/", "stop_upload", OWNERS)
@require_POST
def stop(request: HttpRequest, actor: Actor, upload_id: UUID) -> HttpResponse:
    uploads.stop_upload(actor=actor, upload=uploads.find_upload(actor, upload_id))
    return redirect("admin:upload", upload_id)


def _progress(upload: Upload) -> dict[str, object]:
    figures = {
        name: number_format(getattr(upload, name), force_grouping=True)
        for name in ("rows_checked", "records_done", "records_in_all")
    }
    if upload.records_done and upload.state == UploadState.IMPORTING:
        text = _("Saved %(records_done)s of %(records_in_all)s") % figures
    elif upload.records_done:
        text = _("Compared %(records_done)s of %(records_in_all)s with what is here") % figures
    elif not upload.attempts:
        text = _("Waiting to start")
    else:
        text = _("Checked %(rows_checked)s rows") % figures if upload.rows_checked else _("Reading the file")
    return {
        "working": upload.is_working,
        "text": text,
        "done": upload.records_done,
        "all": upload.records_in_all,
    }
