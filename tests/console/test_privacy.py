import json
from io import BytesIO

import pytest
from django.db import connection

from agent.knowledge.questions import remember_question
from agent.models import Conversation
from approvals import decisions, manual
from approvals.models import MoneyEvent, RefundRequest
from config.console.privacy.erasure import erase_customer
from config.console.privacy.mentions import mention_test
from orders.importers.models import UploadChunk
from orders.importers.records import OrderRecord
from orders.importers.uploads import receive_upload
from orders.importers.writer import save_orders
from orders.models import Customer, Order
from orders.shops import audit
from orders.shops.actor import Actor
from orders.shops.models import AuditEntry
from orders.shops.tokens import issue_token
from tests.console.refunds import ask_refund
from tests.factories import as_customer, console_client, make_customer, make_order, make_staff, token_for
from tests.fakes.llm import Says, calls
from tests.live import Chat, http_client

NAME, EMAIL, REGION, CODE, TRACKING = (
    "Zoë Quillfeather",
    "zq@person.example",
    "Ottery",
    "CUS-7781",
    "TRK55512345",
)
DETAILS = ["quillfeather", EMAIL, REGION, CODE, TRACKING, "wheelchair"]


@pytest.fixture
def zoe(shop):
    customer = make_customer(shop, EMAIL, name=NAME, region=REGION, code=CODE)
    make_order(customer, "1001", tracking_number=TRACKING, lines=[("Mug", 1, 10_000)])
    return customer


def tables_naming_her():
    with connection.cursor() as cursor:

        def content(table):
            cursor.execute(f'SELECT * FROM "{table}"')
            return str(cursor.fetchall()).lower()

        contents = {table: content(table) for table in connection.introspection.table_names()}
    return {table for table, text in contents.items() if any(detail.lower() in text for detail in DETAILS)}


def erase(actor, customer, **form):
    return console_client(actor).post(f"/admin/customers/{customer.pk}/erase/", {"understood": "on"} | form)


def export(actor, customer):
    return console_client(actor).post(f"/admin/customers/{customer.pk}/export/")


def test_after_erasure_no_table_names_the_person_and_the_money_still_adds_up(
    live, llm, shop, owner, zoe, bob
):
    token, note = token_for(as_customer(zoe)), f"{NAME} uses a wheelchair"
    refund_call = calls("request_refund", order_number="1001", amount="80", reason="damaged", note=note)
    llm.will(calls("get_order", order_number="1001"), refund_call, Says(f"Thank you, {NAME}."))
    Chat(live, token).say(f"I am {NAME} of {REGION}, and my wheelchair broke my mug")
    http_client(live, token).post("/api/agent/tools/get_order", json={"order_number": "wheelchair"})
    remember_question(as_customer(zoe), "wheelchair ramps")
    visitor, visitors_token = issue_token(shop)
    remember_question(Actor.for_visitor(shop, visitor.pk), f"orders of {EMAIL}")
    Chat(live, visitors_token).say(f"Where is the order of {EMAIL.upper()}?")
    llm.will(calls("query_orders", select_columns=["customer_name", "region"]))
    Chat(live, token_for(owner)).say("List the customers")
    by_email = {"select_columns": ["order_id"], "filters": [{"column": "email", "op": "=", "value": EMAIL}]}
    http_client(live, token_for(owner)).post("/api/agent/tools/query_orders", json=by_email)
    http_client(live, token).post("/api/agent/query", json={"select_columns": [EMAIL]})
    unrelated = [Chat(live, token_for(actor)) for actor in (owner, as_customer(bob))]
    for chat in unrelated:
        chat.say("Hello")
    refund = RefundRequest.objects.get()
    decisions.approve_refund(refund=refund, actor=owner, digest=refund.digest)
    manual.claim_payout(refund=refund, actor=owner)
    manual.record_paid(refund=refund, actor=owner, booked=False, reference=f"Transfer to {NAME}")
    audit.record("order.noted", actor=owner, target=refund.order, careless=EMAIL)
    entries = AuditEntry.objects.count()
    assert len(tables_naming_her()) >= 11

    erase(owner, zoe)
    erase(owner, zoe)

    assert tables_naming_her() == set()
    assert http_client(live, token).get("/api/agent/tools").status_code == 401
    assert {str(pk) for pk in Conversation.objects.values_list("pk", flat=True)} == {
        chat.id for chat in unrelated
    }
    assert (MoneyEvent.objects.get().amount_minor, Order.objects.get().all_refunded_minor) == (8000, 8000)
    assert AuditEntry.objects.get(action="refund.requested").details["amount_minor"] == 8000
    assert AuditEntry.objects.count() == entries + 1
    assert console_client(owner).get("/admin/audit/").status_code == 200


@pytest.mark.parametrize("identity", [{"email": EMAIL.upper()}, {"customer_code": CODE}])
def test_a_later_import_does_not_bring_the_person_back(owner, zoe, identity):
    erase_customer(actor=owner, customer_id=zoe.pk)
    personal = {"customer_name": NAME, "region": REGION, "tracking_number": TRACKING, **identity}

    save_orders(
        owner,
        [OrderRecord(number, owner.shop.today(), "USD", 10_000, **personal) for number in ("1001", "7")],
    )

    assert tables_naming_her() == set()
    assert zoe.orders.count() == 2


def test_a_file_that_waits_at_its_preview_is_discarded(owner, zoe, django_capture_on_commit_callbacks):
    content = f"who,what\n{EMAIL},{NAME}\n".encode()
    with django_capture_on_commit_callbacks(execute=True):
        receive_upload(
            actor=owner, kind="orders", file=BytesIO(content), filename=f"{NAME}.csv", size=len(content)
        )
    assert "importers_upload" in tables_naming_her()

    with django_capture_on_commit_callbacks(execute=True):
        erase(owner, zoe)

    assert tables_naming_her() == set()
    assert not UploadChunk.objects.exists()


def test_the_same_person_in_another_shop_is_left_alone(owner, zoe, other_shop):
    elsewhere = make_customer(other_shop, EMAIL, name=NAME)
    Conversation.objects.create(shop=other_shop, handoff_summary=EMAIL)

    erase(owner, zoe)

    assert Customer.objects.get(pk=elsewhere.pk).name == NAME
    assert Conversation.objects.count() == 1


def test_someone_who_is_still_owed_money_is_not_erased(owner, zoe):
    ask_refund(zoe.orders.get(), "80")

    assert erase(owner, zoe).status_code == 409
    assert "$80.00" in console_client(owner).get(f"/admin/customers/{zoe.pk}/erase/").text
    assert Customer.objects.get().email == EMAIL


def test_only_this_shops_owner_exports_or_erases_and_only_on_purpose(owner, reviewer, zoe, other_shop):
    for actor, status in [(reviewer, 403), (make_staff(other_shop, "owner"), 404)]:
        assert export(actor, zoe).status_code == erase(actor, zoe).status_code == status
    erase(owner, zoe, understood="")

    page = f"/admin/orders/customer/{zoe.pk}/change/"
    assert "Export their data" in console_client(owner).get(page).text
    assert "Export their data" not in console_client(reviewer).get(page).text
    assert Customer.objects.get().email == EMAIL


def test_an_export_holds_their_data_and_nobody_elses(owner, zoe, bob):
    for customer, words in [(zoe, "=cmd()\n<script>"), (bob, "Bob's words")]:
        ask_refund(make_order(customer, f"for-{customer.name}"), "80", note=words)
        chat = Conversation.objects.create(shop=owner.shop, customer=customer)
        chat.messages.create(role="user", content=words)

    response = export(owner, zoe)

    data = json.loads(response.content)
    assert response["Content-Disposition"].startswith("attachment")
    assert data["customer"] == {"customer_id": CODE, "name": NAME, "email": EMAIL, "region": REGION}
    assert data["orders"][0]["lines"] == [{"product": "Mug", "quantity": 1, "unit_price": "100.00"}]
    assert (
        data["refunds"][0]["note"] == data["conversations"][0]["messages"][0]["content"] == "=cmd()\n<script>"
    )
    assert "Bob" not in response.text
    assert AuditEntry.objects.filter(action="customer.exported").exists()


@pytest.mark.parametrize(
    ("name", "text", "is_mention"),
    [
        ("Zoë O'Neil", json.dumps(json.dumps("For\nZOË O’NEIL.")), True),
        ("Zoë O'Neil", "mail **z\\_q@person.example**", True),
        ("Zoë O'Neil", "liz_q@person.example", False),
        ("Ann Lee", "Joann Leeds", False),
        ("May", "Orders from May", False),
        ("May", json.dumps(json.dumps({"customer_name": "May"})), True),
        ("山田 太郎", "お客様は山田 太郎です", True),
        ("(.*)", "anything", False),
    ],
)
def test_a_mention_is_the_whole_name_or_address_however_it_is_escaped(shop, name, text, is_mention):
    assert mention_test(make_customer(shop, "z_q@person.example", name=name))(text) == is_mention
