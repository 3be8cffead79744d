from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agent.chat.sessions import sign_in
from agent.llm.provider import is_configured
from approvals.models import RefundRequest
from approvals.policy import policy_of
from config.console.demo import orders
from config.console.demo.shop import SLUG, STAFF_EMAILS
from orders.models import Customer
from orders.shops.actor import Role
from orders.shops.models import Shop, User

FIRST_PAGES = {Role.REVIEWER: "admin:refund_queue", Role.OWNER: "admin:dashboard"}


@require_safe
@never_cache
def front_page(request: HttpRequest) -> HttpResponse:
    shop = Shop.objects.get(slug=SLUG)
    context = {
        "shop": shop,
        "customer": orders.MAIN_CUSTOMER,
        "on_its_way": orders.ON_ITS_WAY.number,
        "small_refund": orders.SMALL_REFUND.number,
        "large_refund": orders.LARGE_REFUND.number,
        "limit_minor": policy_of(shop).limit_minor,
        "waiting": RefundRequest.objects.queue().filter(shop=shop, held_at=None).count(),
        "llm": settings.OPENAI_MODEL if is_configured() else "",
    }
    return render(request, "demo/front.html", context)


@require_POST
def enter_as_customer(request: HttpRequest) -> HttpResponse:
    customers = Customer.objects.filter(shop__slug=SLUG).with_email(orders.MAIN_CUSTOMER.email)
    customer, response = get_object_or_404(customers), redirect("chat", SLUG)
    sign_in(response, customer.shop, customer)
    return response


@require_POST
def enter_as_staff(request: HttpRequest, role: Role) -> HttpResponse:
    csrf_secret = request.META["CSRF_COOKIE"]
    login(request, get_object_or_404(User, email=STAFF_EMAILS[role]))
    # Signing in renews it, which would break the other buttons of the front page that is still open.
    request.META["CSRF_COOKIE"] = csrf_secret
    return redirect(FIRST_PAGES[role])
