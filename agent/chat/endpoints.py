"""What the chat's script calls besides the agent API: signing in and out, withdrawing, and read marks."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from typing import Any, TypeVar
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from agent import events
from agent.cards import refund_card
from agent.chat import codes, emails, sessions
from agent.chat.limits import limit_client
from agent.chat.vouchers import vouched_customer
from agent.models import Conversation
from approvals.decisions import withdraw_refund
from approvals.models import RefundRequest
from orders.models import Customer
from orders.shops.actor import Actor
from orders.shops.errors import Invalid, NotFound, NotSignedIn, Refusal
from orders.shops.http import CHAT_HEADER, chat_cookie_name
from orders.shops.models import Shop, Token
from orders.shops.text import StorableText, describe_invalid
from orders.shops.tokens import token_actor, token_digest

Body = TypeVar("Body", bound=BaseModel)


class Address(BaseModel):
    email: StorableText = Field(max_length=254)


class Proof(Address):
    code: str = Field(max_length=40)


class Voucher(BaseModel):
    token: str = Field(max_length=4_000)


class ReadMark(BaseModel):
    conversation: UUID
    message: int = Field(ge=0, lt=2**53)


@dataclass
class Caller:
    """The page, which has a cookie and the CSRF token, or the widget, whose cookies are never read."""

    request: HttpRequest
    shop: Shop
    uses_cookie: bool

    @property
    def secret(self) -> str:
        if self.uses_cookie:
            return self.request.COOKIES.get(chat_cookie_name(self.shop.slug), "")
        return self.request.headers.get("Authorization", "").removeprefix("Bearer ")

    @property
    def lifetime(self) -> timedelta:
        return sessions.PAGE_LIFETIME if self.uses_cookie else sessions.WIDGET_LIFETIME

    def session(self, secret: str | None = None) -> Token | None:
        live = sessions.chat_sessions(self.shop).filter(revoked_at=None, expires_at__gt=timezone.now())
        return live.filter(digest=token_digest(self.secret if secret is None else secret)).first()

    def actor(self) -> Actor:
        if not self.session():
            raise NotSignedIn(_("Sign in to this shop first."))
        return token_actor(self.secret)

    def body(self, shape: type[Body]) -> Body:
        try:
            return shape.model_validate_json(self.request.body)
        except ValidationError as error:
            raise Invalid(describe_invalid(error)) from None

    def standing(self, new_secret: str | None = None) -> HttpResponse:
        """Who the caller is now. Only the widget ever gets to read its token."""
        session = self.session(new_secret)
        customer = session and Customer.objects.filter(pk=session.customer_id or 0).first()
        answer = {
            "active": session is not None,
            "email": customer.email if customer else None,
            "vouched": session is not None and session.name == sessions.BY_SITE,
        }
        if new_secret is not None and not self.uses_cookie:
            answer["token"] = new_secret
        response = JsonResponse(answer)
        if new_secret is not None and self.uses_cookie:
            sessions.keep_in_cookie(response, self.shop, new_secret)
        return response

    def sign_in(self, customer: Customer, proof: str) -> HttpResponse:
        return self.standing(
            sessions.begin_session(customer, proof=proof, lifetime=self.lifetime, previous=self.session())
        )


def endpoint(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    def answer(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponse:
        shop = Shop.objects.filter(slug=slug).first()
        if shop is None:
            return JsonResponse({"detail": _("There is no such shop.")}, status=404)
        with translation.override(shop.language):
            try:
                # Other sites cannot send this type without a preflight, which is never granted.
                if request.content_type != "application/json":
                    raise Invalid(_("Send JSON, with “Content-Type: application/json”."))
                return view(Caller(request, shop, bool(request.headers.get(CHAT_HEADER))), **arguments)
            except Refusal as refusal:
                return JsonResponse({"detail": str(refusal)}, status=refusal.status)

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        return (csrf_protect(answer) if request.headers.get(CHAT_HEADER) else answer)(request, **arguments)

    return csrf_exempt(never_cache(require_POST(checked)))


@endpoint
def standing(caller: Caller) -> HttpResponse:
    return caller.standing()


@endpoint
def visit(caller: Caller) -> HttpResponse:
    if caller.session():
        return caller.standing()
    limit_client(caller.request, caller.shop, "visit")
    return caller.standing(sessions.begin_visit(caller.shop))


@endpoint
def request_code(caller: Caller) -> HttpResponse:
    address = caller.body(Address)
    limit_client(caller.request, caller.shop, "code")
    codes.request_code(caller.shop, address.email)
    return JsonResponse({}, status=202)


@endpoint
def sign_in(caller: Caller) -> HttpResponse:
    proof = caller.body(Proof)
    limit_client(caller.request, caller.shop, "guess")
    return caller.sign_in(codes.check_code(caller.shop, proof.email, proof.code), sessions.BY_CODE)


@endpoint
def vouch(caller: Caller) -> HttpResponse:
    voucher = caller.body(Voucher)
    limit_client(caller.request, caller.shop, "voucher")
    customer = vouched_customer(caller.shop, voucher.token)
    return caller.sign_in(customer, sessions.BY_SITE) if customer else caller.standing()


@endpoint
def sign_out(caller: Caller) -> HttpResponse:
    with suppress(NotSignedIn):
        own = Conversation.objects.held_by(caller.actor()).order_by("-updated_at")
        sessions.end_sessions(sessions.chat_sessions(caller.shop).filter(digest=token_digest(caller.secret)))
        for conversation_id in own.values_list("pk", flat=True)[:20]:
            events.publish_on_commit(conversation_id)  # Other tabs find out now, not at their next heartbeat.
    return caller.standing("")


@endpoint
def mark_read(caller: Caller) -> HttpResponse:
    actor, mark = caller.actor(), caller.body(ReadMark)
    emails.mark_read(actor, mark.conversation, mark.message)
    return JsonResponse({})


@endpoint
def withdraw(caller: Caller, refund_id: UUID) -> HttpResponse:
    actor = caller.actor()
    for refund in RefundRequest.objects.visible_to(actor).filter(pk=refund_id):
        return JsonResponse(refund_card(withdraw_refund(refund=refund, actor=actor)))
    raise NotFound(_("There is no such refund."))
