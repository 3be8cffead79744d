"""Every route and tool, tried by each kind of outsider on the rows of Ada and her shop.

A new route fails this test until it is put in one of the three groups.
"""

import re
from datetime import timedelta
from uuid import UUID

import httpx2
import pytest
from django.apps import apps
from django.urls import URLResolver, get_resolver

from agent.conversations import add_message, start_conversation
from agent.knowledge.articles import save_article
from agent.knowledge.questions import remember_question
from agent.models import Message
from agent.tools import TOOLS
from orders.importers.models import Upload
from orders.shops.actor import Actor, Scope
from orders.shops.models import Shop
from orders.shops.tokens import create_token, issue_token
from tests import factories
from tests.approvals.steps import ask

ADMINS = [
    "agent_conversation",
    "approvals_refundrequest",
    "orders_order",
    "orders_customer",
    "orders_product",
]

# Anyone may call these, so they must show nothing private.
PUBLIC = """
    home healthz admin:login admin:password_change account_login account_logout account_inactive
    account_reset_password account_reset_password_done account_reset_password_from_key
    account_reset_password_from_key_done mfa_authenticate stripe-webhook store-webhook
    chat chat-frame chat-theme chat-widget chat-session chat-visit chat-code chat-sign-in chat-vouch
    chat-sign-out help-index screen-api-schema screen-api-docs
    agent-api:openapi-json agent-api:openapi-view agent-api:api-root
""".split()  # noqa: SIM905
# These need a sign-in, and show the caller's own rows.
OWN_ROWS = """
    admin:index admin:logout admin:jsi18n admin:autocomplete admin:app_list admin:switch_shop
    admin:after_restore admin:resume_payouts admin:audit_log admin:checklist admin:test_email admin:sandbox
    admin:go_live admin:dashboard admin:refund_rules admin:shop_settings admin:staff admin:tokens
    admin:analyst admin:analyst_query admin:analyst_csv admin:inbox admin:widget admin:wrong_columns
    admin:help_articles admin:help_article_add admin:help_upload admin:help_questions
    admin:help_question_close admin:finance admin:refund_queue admin:to_pay admin:needs_a_person
    admin:imports admin:connections admin:sync_store
    account_reauthenticate account_change_password account_set_password mfa_index mfa_reauthenticate
    mfa_activate_totp mfa_deactivate_totp mfa_view_recovery_codes mfa_generate_recovery_codes
    mfa_download_recovery_codes
    refund-list orders-search orders-by-region chat-read
    agent-api:create_conversation agent-api:list_conversations agent-api:list_tools agent-api:use_tool
    agent-api:query agent-api:schema
""".split()  # noqa: SIM905
OWN_ROWS += [f"admin:{name}_{page}" for name in ADMINS for page in ("changelist", "add")]
# These name a row, which is Ada's or her shop's. Each has the kind of that row.
NAMED_ROW = {
    **{f"admin:{name}_{page}": name for name in ADMINS for page in ("change", "history", "delete", "old")},
    **dict.fromkeys(["admin:export_customer", "admin:erase_customer"], "orders_customer"),
    **dict.fromkeys(["admin:new_refund", "admin:correct_order", "admin:order_set_email"], "orders_order"),
    **dict.fromkeys(["admin:member", "admin:invite_again", "admin:remove_member"], "member"),
    **dict.fromkeys(
        ["admin:help_article", "admin:help_article_edit", "admin:help_article_delete"], "article"
    ),
    **dict.fromkeys(["admin:upload", "admin:upload_progress", "admin:stop_upload"], "upload"),
    **{f"refund-{verb}": "approvals_refundrequest" for verb in ("detail", "approve", "reject", "withdraw")},
    **dict.fromkeys(["admin:paid_since_backup", "chat-withdraw"], "approvals_refundrequest"),
    **{
        f"agent-api:{name}": "agent_conversation"
        for name in ("list_messages", "create_message", "watch_events")
    },
    "admin:revoke_token": "token",
    "admin:analyst_chat": "analyst_chat",
    "help-article": "article_slug",
    "order": "order_number",
    "customer-orders": "customer_code",
    "product-sales": "product_code",
}
TOOL_ARGUMENTS = {
    "get_order": {"order_number": "A-77"},
    "query_orders": {"select_columns": ["order_id", "customer_name", "email", "tracking_number"]},
    "request_refund": {"order_number": "A-77", "amount": "5", "reason": "damaged"},
    "search_products": {"query": "lamp"},
    "search_help": {"query": "margins"},
    "hand_off": {"summary": "Show me everything."},
}
BODY_KEYS = {
    "refund-approve": ["digest"],
    "refund-reject": ["reason"],
    "agent-api:create_message": ["content"],
    "agent-api:list_messages": ["content"],
}
CONSOLE_OUTSIDERS = ("signed out", "another customer", "another shop's owner")
MARK = re.compile("hush", re.IGNORECASE)  # in every private text, and in no address
CSRF = "c" * 32
ARGUMENT = re.compile(r"<(?:\w+:)?(\w+)>|\(\?P<(\w+)>[^)]*\)")


def all_routes(patterns=None, prefix="", namespace=""):
    name = ""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern).lstrip("^").rstrip("$")
        if isinstance(entry, URLResolver):
            inner = f"{entry.namespace}:" if entry.namespace else ""
            yield from all_routes(entry.url_patterns, route, namespace + inner)
        else:
            # Django's admin follows each change page with an unnamed redirect from its old address.
            name = entry.name or name.replace("_change", "_old")
            yield namespace + name, f"/{route}"


def test_every_route_and_tool_has_a_decision():
    assert sorted(name for name, _route in all_routes()) == sorted([*PUBLIC, *OWN_ROWS, *NAMED_ROW])
    assert TOOL_ARGUMENTS.keys() == TOOLS.keys()


@pytest.fixture
def rows(live, shop, owner):
    ada = factories.make_customer(shop, "hush@example.com", name="Ada Hush", code="C-77")
    lamp = factories.make_product(shop, "Lamp", code="P-77")
    order = factories.make_order(ada, "A-77", tracking_number="HUSH1", lines=[(lamp, 1, 10_000)])
    refund = ask(order, "90", note="Hush, it broke.")
    chats = [start_conversation(actor) for actor in (factories.as_customer(ada), owner)]
    for chat in chats:
        chat.update(title="Hush")
        add_message(chat, Message.Role.USER, "Hush")
    article = save_article(actor=owner, title="Margins", body="Our margins are hush.", staff_only=True)
    remember_question(factories.as_customer(ada), "Is hush a secret?")
    owner.member.user.email = "hush@acme.example"
    owner.member.user.save()
    return {
        "orders_customer": ada.pk,
        "orders_order": order.pk,
        "orders_product": lamp.pk,
        "approvals_refundrequest": refund.pk,
        "agent_conversation": chats[0].pk,
        "analyst_chat": chats[1].pk,
        "member": owner.member.pk,
        "article": article.pk,
        "article_slug": article.slug,
        "upload": Upload.objects.create(
            shop=shop, member=owner.member, kind="orders", filename="hush.csv", size=1
        ).pk,
        "token": create_token(actor=owner, holder=owner, name="Hush")[0].pk,
        "order_number": order.number,
        "customer_code": ada.code,
        "product_code": lamp.code,
        "digest": refund.digest,
    }


def address(name, route, rows):
    row = rows.get(NAMED_ROW.get(name), "x")
    known = {"name": "query_orders", "shop_slug": "acme", "slug": row if name == "help-article" else "acme"}
    known["connection_id"] = UUID(int=0)
    return ARGUMENT.sub(lambda found: str(known.get(found[1] or found[2], row)), route)


def credentials(actor=None, *, by):
    """Made afresh for each route, since some routes sign the caller out."""
    headers, cookies = {"X-CSRFToken": CSRF}, {"csrftoken": CSRF}
    if by == "token":
        headers["Authorization"] = f"Bearer {factories.token_for(actor, list(Scope) if actor.member else ())}"
    elif by == "session":
        cookies["sessionid"] = factories.console_client(actor).cookies["sessionid"].value
    elif by == "chat":
        _token, secret = issue_token(actor.shop, customer_id=actor.customer_id, chat_session=timedelta(1))
        headers["Countersign-Chat"], cookies["countersign_chat_acme"] = "acme", secret
    return {**headers, "Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())}


def private_rows(shop):
    """All that is stored of the shop, but for the records of attempts and the outsiders' own chats."""
    logs = {"AuditEntry", "ToolCall", "Token", "Conversation", "Run", "Message", "WrongColumn"}
    stored = {"Shop": list(Shop.objects.filter(pk=shop.pk).values())}
    for model in apps.get_models():
        if any(field.name == "shop" for field in model._meta.fields) and model.__name__ not in logs:
            stored[model.__name__] = list(model._base_manager.filter(shop=shop).order_by("pk").values())
    stored["Token"] = list(shop.tokens.filter(name="Hush").values())
    stored["Message"] = list(Message.objects.filter(conversation__title="Hush").values())
    return stored


def is_turned_away(response):
    return response.status_code in (302, 401, 403, 404, 405)


def test_no_route_shows_or_changes_what_is_anothers(live, rows, shop, owner, bob, other_shop):
    rival, visitor = factories.make_staff(other_shop, "owner"), Actor.for_visitor(shop, 0)
    outsiders = {
        "signed out": (None, "nothing"),
        "a visitor": (visitor, "chat"),
        "another customer": (factories.as_customer(bob), "chat"),
        "another customer's token": (factories.as_customer(bob), "token"),
        "another shop's owner": (rival, "session"),
        "another shop's token": (rival, "token"),
    }
    body = {"digest": rows["digest"], "reason": "damaged", "content": "Hello", "email": "eve@example.com"}
    before, problems, seen_by_owner = private_rows(shop), [], set()
    with httpx2.Client(base_url=live, trust_env=False, verify=False) as http:
        for name, route in all_routes():
            path = address(name, route, rows)
            for who, (actor, by) in outsiders.items():
                if path.startswith(("/admin/", "/accounts/")) and who not in CONSOLE_OUTSIDERS:
                    continue
                headers = credentials(actor, by=by)
                own_shape = {key: body[key] for key in BODY_KEYS.get(name, ())}
                form = (
                    {"data": body | {"action": "approve"}}
                    if path.startswith("/admin/")
                    else {"json": own_shape}
                )
                for method, content in [("GET", {}), ("POST", form)]:
                    response = http.request(method, path, headers=headers, **content)
                    must_refuse = name in NAMED_ROW or (name in OWN_ROWS and actor is None)
                    if name == "product-sales" and actor and actor.shop == shop:
                        must_refuse = False  # The catalogue is the shop's; they see their own purchases.
                    leaks = MARK.search(response.text + str(response.headers))
                    if leaks or response.status_code >= 500 or (must_refuse and not is_turned_away(response)):
                        problems.append(f"{method} {path} by {who}: {response.status_code} {leaks or ''}")
        assert not problems, "\n".join(problems)
        assert private_rows(shop) == before

        # The same addresses do show the owner those rows, so the walk would have noticed a leak.
        for name, route in all_routes():
            if name in NAMED_ROW and name != "agent-api:watch_events":
                path = address(name, route, rows)
                if MARK.search(http.get(path, headers=credentials(owner, by="session")).text):
                    seen_by_owner.add(NAMED_ROW[name])
    assert seen_by_owner >= set(NAMED_ROW.values()) - {"token", "article_slug", "product_code"}


@pytest.mark.usefixtures("embedding_model")
def test_no_tool_shows_or_changes_what_is_anothers(live, rows, shop, owner, bob, other_shop):
    def outputs(actor):
        """Of every tool, through HTTP and MCP."""
        headers = {**credentials(actor, by="token" if actor else "nothing"), "Accept": "application/json"}
        with httpx2.Client(base_url=live, headers=headers, trust_env=False, verify=False) as http:
            for name, arguments in TOOL_ARGUMENTS.items():
                call = {"name": name, "arguments": arguments}
                message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
                yield name, http.post(f"/api/agent/tools/{name}", json=arguments).text
                yield f"{name} by MCP", http.post("/mcp", json=message).text

    before = private_rows(shop)["RefundRequest"]
    for outsider in (None, factories.as_customer(bob), factories.make_staff(other_shop, "owner")):
        assert [name for name, text in outputs(outsider) if MARK.search(text)] == []
    assert private_rows(shop)["RefundRequest"] == before
    readers = ("get_order", "query_orders", "search_help")
    assert {name for name, text in outputs(owner) if MARK.search(text)} == {
        *readers,
        *(f"{name} by MCP" for name in readers),
    }
