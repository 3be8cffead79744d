from datetime import UTC, date, datetime, timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.utils import timezone

from config.console.privacy.erasure import erase_customer
from orders.importers.records import OrderRecord
from orders.importers.writer import save_orders
from orders.models import Customer, Order, Product
from orders.shops.actor import Actor
from orders.shops.errors import Conflict
from orders.stores.http import StoreError
from orders.stores.models import Bookmark, Sync
from orders.stores.sync import TakenOver
from tests.approvals.steps import change, connect
from tests.fakes.shopify import failure
from tests.fakes.store import Item, now
from tests.stores.steps import ERROR_PAGE, ours, scheduled_sync, sync, synced


def lines(order):
    return list(order.lines.values_list("product__code", "quantity", "unit_price_minor", "discount_minor"))


def run(*arguments):
    call_command("sync_orders", "--shop", "acme", *arguments, stdout=(out := StringIO()))
    return out.getvalue()


def test_orders_arrive_with_their_money_lines_tracking_and_products(shop, store):
    change(shop, timezone="America/Los_Angeles", orders_updated_at=None)
    items = [Item("MUG", "Mug", 2, 1200, 400), Item("", "Lamp - Blue", 1, 3000)]
    at_night = datetime(2026, 3, 2, 3, tzinfo=UTC)
    placed = store.place("1001", 5700, "EUR", items=items, tracking=("1Z1", "1Z2"), created=at_night)
    store.refund(placed, 700)
    store.place("1002", state="unpaid", email="")
    store.place("1003", 1500, "JPY", state="cancelled", items=[Item(f"S{n}", price=10) for n in range(130)])
    store.stock("Mug", [("MUG", "")], category="Cups & mugs", description="Holds tea & coffee")
    store.stock("Lamp", [("", "Blue"), *[(f"L{n}", f"Size {n}") for n in range(30)]], category="Lights")
    store.stock("Next year's kettle", [("KETTLE", "")], on_sale=False)

    assert run().startswith("3 orders added, 0 updated")

    order = ours("1001")
    assert (order.date, order.status, order.currency) == (date(2026, 3, 1), "shipped", "EUR")
    assert (order.total_minor, order.paid_minor, order.refunded_minor) == (5700, 5700, 700)
    assert (order.store_id, order.payment_reference) == (str(placed.id), f"pay-{placed.id}")
    assert (order.customer.email, order.customer.name) == ("1001@example.com", "Ada Lovelace")
    assert order.tracking_number == "1Z1, 1Z2"
    assert sorted(lines(order)) == [("Lamp - Blue", 1, 3000, 0), ("MUG", 2, 1200, 400)]
    assert (ours("1002").status, ours("1002").paid_minor, ours("1002").customer.email) == ("pending", 0, "")
    assert (ours("1003").status, ours("1003").total_minor, ours("1003").lines.count()) == (
        "cancelled",
        1500,
        130,
    )
    products = {product.code: product for product in Product.objects.all()}
    assert (products["MUG"].category, products["MUG"].description) == ("Cups & mugs", "Holds tea & coffee")
    assert (products["Lamp - Blue"].category, products["L29"].name) == ("Lights", "Lamp - Size 29")
    assert "KETTLE" not in products
    shop.refresh_from_db()
    assert shop.orders_updated_at
    assert run("--full").startswith("0 orders added, 0 updated, 3 unchanged")


def test_only_changes_are_read_next_time_though_the_store_is_at_utc_minus_8(shop, store):
    with time_machine.travel(datetime(2026, 6, 1, 12, tzinfo=UTC)) as clock:
        store.place("1000")
        placed, _ = synced(shop, store, state="unsent")
        clock.shift(timedelta(minutes=30))
        store.change(placed, state="shipped", tracking=("1Z1",))
        clock.shift(timedelta(minutes=30))
        tally = sync(shop)

    assert (tally.updated, tally.unchanged) == (1, 0)
    assert (ours("1001").status, ours("1001").tracking_number) == ("shipped", "1Z1")


def test_a_store_whose_clock_is_behind_loses_no_change(shop, store, monkeypatch):
    monkeypatch.setattr("orders.stores.http._http_date", lambda text: now() - timedelta(hours=1))
    placed, _ = synced(shop, store, state="unsent")
    store.change(placed, state="shipped", updated=now() - timedelta(minutes=59))

    assert sync(shop).updated == 1


def test_a_first_sync_resumes_and_then_fetches_what_changed_meanwhile(shop, store):
    change(shop, orders_updated_at=None)
    placed = [store.place(str(n), state="unsent") for n in range(150)]
    store.trouble += [None, (502, ERROR_PAGE)]
    with pytest.raises(CommandError, match=r"web page.*502.*goes on from there"):
        run()
    shop.refresh_from_db()
    assert (Order.objects.count(), shop.orders_updated_at) == (100, None)

    store.change(placed[3], state="shipped")
    tally = sync(shop)

    assert (tally.added, tally.updated) == (50, 1)
    assert tally.unchanged <= 1


def test_orders_deleted_between_two_pages_hide_no_other(shop, store):
    placed = [store.place(str(n)) for n in range(210)]

    def delete_some():
        for order in placed[:15]:
            del store.orders[order.id]

    store.trouble += [None, delete_some]
    sync(shop)

    assert Order.objects.count() == 210


def test_an_empty_page_is_not_the_end(shop, store):
    store.place("1001")
    more = {"data": {"orders": {"nodes": [], "pageInfo": {"hasNextPage": True, "endCursor": "[0]"}}}}
    if store.kind == "shopify":
        store.trouble.append((200, more))
    else:
        store.trouble += [(200, [], {"X-WP-TotalPages": 2}), None]

    assert sync(shop).added == 1


@pytest.mark.parametrize(
    "answer",
    [
        (200, ERROR_PAGE),
        (200, b""),
        (200, {"data": {"orders": None}}),
        (200, [{"id": 1}], {"X-WP-TotalPages": 1}),
        (200, {"code": "wp_die", "message": "Database <b>error</b>"}),
        failure("INTERNAL_SERVER_ERROR", "Internal error"),
        (429, {}, {"Retry-After": 120}),
        "drop",
    ],
)
def test_a_bad_answer_is_a_named_failure_that_loses_nothing(store, answer):
    store.place("1001")
    store.trouble.append(answer)

    state = scheduled_sync()

    assert "tore" in state.problem or "said" in state.problem
    assert (state.broken_at, Bookmark.objects.get().since, Order.objects.count()) == (None, None, 0)
    assert (state.due_at - timezone.now() > timedelta(seconds=100)) == (answer[0] == 429)
    assert (scheduled_sync().problem, Order.objects.count()) == ("", 1)


def test_a_short_rate_limit_is_waited_out(shop, store):
    store.place("1001")
    store.trouble += [(429, {}, {"Retry-After": "0.01"})] * 2

    assert sync(shop).added == 1


def test_shopify_pages_shrink_to_the_cost_limit_and_waits_follow_the_allowance(shop, shopify, monkeypatch):
    for n in range(60):
        shopify.place(str(n))
    shopify.max_cost, shopify.rate, shopify.points = 350, 100, 0
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        shopify.points += seconds * shopify.rate

    monkeypatch.setattr("time.sleep", sleep)

    assert sync(shop).added == 60
    assert shopify.throttled == 1
    assert 5 < max(waits) <= 10  # until half of the allowance is back


def test_shopify_tokens_are_kept_and_renewed_when_refused(shop, shopify):
    sync(shop)
    assert len(shopify.tokens) == 1
    shopify.tokens.clear()

    sync(shop)

    assert len(shopify.tokens) == 1


def test_an_unreadable_order_is_reported_and_holds_up_no_other(shop, store):
    odd = store.place("1001", raw={"currency": "BTC", "presentmentCurrencyCode": "BTC"})
    store.place("1002", name="Nul\x00 " + "x" * 900)
    store.place("1002", 999)

    output = run()

    assert "Order 1001: “BTC” is not a currency" in output
    assert "Order 1002: Another order here has this number" in output
    assert list(Order.objects.values_list("number", "total_minor")) == [("1002", 10_000)]
    store.change(odd, raw={})
    sync(shop)
    assert list(Sync.objects.get().remarks) == ["1002"]


def test_an_exported_order_and_its_sync_are_one_order(shop, store, tmp_path):
    placed = store.place("1001", 5700, items=[Item("MUG", "Mug", 2, 2850)], tracking=("1Z1",))
    header, row = {
        "shopify": (
            "Name,Id,Email,Created at,Financial Status,Total,Lineitem name,Lineitem sku,Lineitem quantity",
            f"#1001,{placed.id},1001@example.com,{placed.created:%F},paid,57.00,Mug,MUG,2",
        ),
        "woocommerce": (
            "Order Number,Email (Billing),Order Date,Order Status,Order Total Amount,Item Name,SKU,Quantity",
            f"{placed.id},1001@example.com,{placed.created:%F},Processing,57.00,Mug,MUG,2",
        ),
    }[store.kind]
    (export := tmp_path / "orders.csv").write_text(f"{header}\n{row}\n")
    call_command("import_orders", export, "--shop", "acme", stdout=StringIO())

    sync(shop)

    order = Order.objects.get()
    assert (order.number, order.status, order.tracking_number) == ("1001", "shipped", "1Z1")
    assert (Customer.objects.count(), Product.objects.count(), lines(order)) == (1, 1, [("MUG", 2, 2850, 0)])


def test_an_answer_older_than_what_is_known_moves_nothing_back(shop, store):
    placed, _ = synced(shop, store, age=timedelta(minutes=1))
    store.change(placed, state="unpaid", updated=placed.updated - timedelta(minutes=1))

    sync(shop)

    assert (ours("1001").status, ours("1001").paid_minor) == ("shipped", 10_000)


def test_an_erased_customer_does_not_come_back(shop, store, owner):
    _, order = synced(shop, store, email="ada@example.com", tracking=("1Z1",))
    erase_customer(actor=owner, customer_id=order.customer_id)
    store.place("1002", email="Ada@Example.com", tracking=("1Z2",))

    sync(shop, full=True)

    assert list(Customer.objects.values_list("name", "email", "region")) == [("", "", "")]
    assert list(Order.objects.values_list("tracking_number", flat=True)) == ["", ""]


def test_a_sync_touches_no_other_shop(shop, store, other_shop):
    save_orders(Actor.system(other_shop), [OrderRecord("1001", date(2026, 1, 1), "USD", 5)])
    store.place("1001")

    assert sync(shop).added == 1
    assert other_shop.orders.get().total_minor == 5
    with pytest.raises(CommandError, match="has no store"):
        call_command("sync_orders", "--shop", "rival")


def test_a_worker_works_in_slices_and_a_second_one_stays_out(shop, woocommerce, monkeypatch):
    monkeypatch.setattr("orders.stores.sync.SLICE_SECONDS", 0)
    for n in range(101):
        woocommerce.place(str(n))
    Sync.objects.update(leased_until=timezone.now() + timedelta(seconds=60))
    scheduled_sync()
    assert not Order.objects.exists()
    Sync.objects.update(leased_until=timezone.now())

    assert scheduled_sync().due_at <= timezone.now()
    assert Order.objects.count() == 100
    state = scheduled_sync()
    assert (Order.objects.count(), state.due_at > timezone.now()) == (101, True)


def test_a_sync_that_is_taken_over_stops(shop, woocommerce):
    with pytest.raises(TakenOver):
        sync(shop, progress=lambda tally: sync(shop))

    assert Sync.objects.get().problem == ""


def test_nothing_is_read_after_a_restore_or_a_stop(shop, woocommerce):
    woocommerce.place("1001")
    change(shop, payouts_paused_at=timezone.now())
    scheduled_sync()
    with pytest.raises(Conflict, match="restore"):
        sync(shop)
    change(shop, payouts_paused_at=None)
    run("--stop")
    scheduled_sync()
    assert not Order.objects.exists()

    connect(shop, woocommerce)
    scheduled_sync()
    assert Order.objects.exists()


def test_a_redirect_is_not_followed(shop, store):
    store.trouble.append((301, b"", {"Location": f"{store.url}/moved?consumer_secret=x"}))

    with pytest.raises(StoreError, match="/moved”"):
        sync(shop)
    assert not [call for call in store.calls if "moved" in call.path]


ITEM = {"name": "Mug", "sku": "MUG", "quantity": 3, "subtotal": "25.000000", "subtotal_tax": "5.000000"}


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ({"status": "processing", "payment_method": "cod", "date_paid_gmt": None}, {"paid_minor": 0}),
        ({"status": "on-hold"}, {"paid_minor": 0, "status": "pending"}),
        ({"status": "cancelled"}, {"paid_minor": 10_000}),
        ({"status": "awaiting-deposit", "date_paid_gmt": None}, {"paid_minor": 0}),
        ({"status": "refunded"}, {"refunded_minor": 10_000}),
        ({"billing": {"email": "deleted@site.invalid", "first_name": "[deleted]"}}, {"customer": None}),
        ({"status": "checkout-draft"}, None),
    ],
)
def test_woocommerce_states(shop, woocommerce, raw, expected):
    woocommerce.place("1001", raw=raw)
    sync(shop)

    assert Order.objects.values(*expected or ()).first() == expected


def test_woocommerce_lines_are_worth_what_the_customer_paid(shop, woocommerce):
    item = ITEM | {"total": "20.833333", "total_tax": "4.166667"}
    voucher = {"total": "-5.00", "total_tax": "-1.00"}
    raw = {"prices_include_tax": True, "line_items": [item], "fee_lines": [voucher]}

    _, order = synced(shop, woocommerce, "1001", 2400, raw=raw)

    assert lines(order) == [("MUG", 3, 1000, 500 + 600)]


def test_a_woocommerce_product_behind_a_password_stays_out_of_search(shop, woocommerce):
    woocommerce.stock("Trade price list", [("TRADE", "")], password="sesame")
    woocommerce.stock("Mug", [("MUG", "")])
    sync(shop)

    assert Product.objects.get().code == "MUG"


def test_shopify_deliveries_and_disputes(shop, shopify):
    parcels = [
        {"status": "SUCCESS", "displayStatus": "DELIVERED", "trackingInfo": [{"number": "1Z2"}]},
        {"status": "CANCELLED", "displayStatus": "CANCELED", "trackingInfo": [{"number": "1Z1"}]},
    ]
    _, order = synced(shop, shopify, raw={"fulfillments": parcels, "disputes": [{"status": "LOST"}]})

    assert (order.status, order.tracking_number, order.is_disputed) == ("delivered", "1Z2", True)
