from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from config.console.privacy.erasure import erase_customer
from config.console.privacy.export import export_customer
from config.console.privacy.records import customer_for_owner, refunds_concerning
from orders.shops.actor import OWNERS, Actor
from orders.shops.console import site


@site.page("customers/<int:customer_id>/export/", "export_customer", OWNERS)
@require_POST
def export(request: HttpRequest, actor: Actor, customer_id: int) -> HttpResponse:
    return JsonResponse(
        export_customer(actor=actor, customer_id=customer_id),
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={"Content-Disposition": content_disposition_header(True, f"customer-{customer_id}.json")},
    )


@site.page("customers/<int:customer_id>/erase/", "erase_customer", OWNERS)
def erase(request: HttpRequest, actor: Actor, customer_id: int) -> HttpResponse:
    customer = customer_for_owner(actor, customer_id)
    if request.POST.get("understood"):
        erase_customer(actor=actor, customer_id=customer.pk)
        messages.success(request, _("The customer is erased."))
        return redirect("admin:erase_customer", customer.pk)
    return site.render(
        request,
        "console/erase_customer.html",
        title=_("Erase a customer"),
        customer=customer,
        open_refunds=refunds_concerning(customer).open(),
    )
