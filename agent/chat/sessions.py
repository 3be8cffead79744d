"""A sign-in to the chat is a token: in a cookie on the shop's chat page, and held by the widget elsewhere."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils import timezone

from agent.models import Conversation
from orders.models import Customer
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.http import chat_cookie_name
from orders.shops.models import Shop, Token
from orders.shops.tokens import issue_token

PAGE_LIFETIME = timedelta(days=14)
# Scripts on the shop's site can read the widget's token, so a customer's does not last long.
WIDGET_LIFETIME = timedelta(hours=12)

BY_CODE, BY_SITE, BY_DEMO = "code", "site", "demo"


def chat_sessions(shop: Shop) -> QuerySet[Token]:
    return Token.objects.filter(shop=shop, is_chat_session=True)


def begin_visit(shop: Shop) -> str:
    return issue_token(shop, chat_session=PAGE_LIFETIME)[1]


def begin_session(customer: Customer, *, proof: str, lifetime: timedelta, previous: Token | None) -> str:
    """The secret of a new sign-in. It ends the previous one, and inherits what was said as a visitor."""
    shop = customer.shop
    with transaction.atomic():
        if previous and end_sessions(chat_sessions(shop).filter(pk=previous.pk)):
            as_visitor = Conversation.objects.held_by(Actor.for_visitor(shop, previous.pk))
            as_visitor.update(customer=customer, visitor_id=None)
        _token, secret = issue_token(shop, customer_id=customer.pk, name=proof, chat_session=lifetime)
        actor = Actor.for_customer(shop, customer.pk)
        audit.record("customer.signed_in", actor=actor, target=customer, proof=proof)
    return secret


def end_sessions(sessions: QuerySet[Token]) -> int:
    return sessions.filter(revoked_at=None).update(revoked_at=timezone.now())


def sign_in(response: HttpResponseBase, shop: Shop, customer: Customer) -> None:
    """Sign the browser in with no proof, which only the demo may do."""
    keep_in_cookie(
        response, shop, begin_session(customer, proof=BY_DEMO, lifetime=PAGE_LIFETIME, previous=None)
    )


def keep_in_cookie(response: HttpResponseBase, shop: Shop, secret: str) -> None:
    response.set_cookie(
        chat_cookie_name(shop.slug),
        secret,
        max_age=PAGE_LIFETIME if secret else 0,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
