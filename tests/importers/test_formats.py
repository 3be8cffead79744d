import csv
import json
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db.models import Sum

from approvals.balance import refundable_minor
from orders.models import Customer, Order, OrderLine, Product
from tests.importers.files import lines, orders, workbook

SHOPIFY = (
    "Name,Email,Financial Status,Fulfillment Status,Currency,Subtotal,Total,Discount Amount,Created at,"
    "Lineitem quantity,Lineitem name,Lineitem price,Cancelled at,Refunded Amount,Outstanding Balance,Id\n"
)
AT = "2026-03-02 09:15:00 +0100"


def test_a_shopify_order_with_a_byte_order_mark_is_one_order_both_times(run_import):
    content = (
        f"\ufeff{SHOPIFY}#1001,ada@example.com,paid,fulfilled,USD,57.00,57.00,11.00,{AT},1,Mug,20.00,,0.00,0.00,9\n"
        f"#1001,ada@example.com,,,,,,,{AT},2,Lamp,20.00,,,,\n#1001,ada@example.com,,,,,,,{AT},1,Tip,3.00,,,,\n"
    )

    for _time in range(2):
        run_import(content)
        assert orders("number", "total_minor", "status", "store_id") == [("1001", 5_700, "shipped", "9")]
        # Of the 11.00 off, 5.00 was free shipping, and none came off the tip.
        assert [line[4] for line in lines()] == [200, 400, 0]


@pytest.mark.parametrize(
    ("financial", "fulfilment", "cancelled", "refunded", "owed", "expected"),
    [
        ("paid", "", "", "0", "0", ("pending", 5_000, 0)),
        ("pending", "fulfilled", "", "0", "50", ("shipped", 0, 0)),
        ("authorized", "unfulfilled", "", "0", "0", ("pending", 0, 0)),
        ("partially_paid", "partial", "", "0", "30", ("pending", 2_000, 0)),
        ("partially_paid", "fulfilled", "", "0", "", ("shipped", 0, 0)),
        ("voided", "unfulfilled", AT, "0", "0", ("cancelled", 0, 0)),
        ("refunded", "unfulfilled", AT, "", "0", ("cancelled", 5_000, 5_000)),
        ("partially_refunded", "fulfilled", "", "12.50", "0", ("shipped", 5_000, 1_250)),
        ("partially_refunded", "fulfilled", "", "", "0", ("partially refunded", 5_000, 0)),
        ("in escrow", "fulfilled", "", "0", "0", ("shipped", 0, 0)),
    ],
)
def test_shopify_says_what_was_really_paid(
    run_import, financial, fulfilment, cancelled, refunded, owed, expected
):
    run_import(
        f"{SHOPIFY}#1,,{financial},{fulfilment},USD,50,50,0,{AT},1,Mug,80,{cancelled},{refunded},{owed},9\n"
    )

    assert orders("status", "paid_minor", "refunded_minor") == [expected]


def test_shopifys_list_prices_never_stand_in_for_a_missing_first_row(run_import):
    with pytest.raises(CommandError, match="first row missing"):
        run_import(f"{SHOPIFY}#1001,ada@example.com,,,,,,,{AT},2,Lamp,20.00,,,,\n")


WOOCOMMERCE = {
    "Advanced Order Export": "Order Number,Order Status,Order Date,Email (Billing),Order Total Amount,"
    "Order Refund Amount,Cart Discount Amount,SKU,Item Name,Quantity (- Refund),Item Cost\n"
    "A-7,Completed,2026-03-02 11:23,ada@example.com,54.00,4,6,M,Mug; big,2,9.50\n"
    "A-7,Completed,2026-03-02 11:23,ada@example.com,54.00,4,6,L,Lamp,1,30\n",
    "WebToffee, packed": "order_id,order_number,order_date,status,order_total,refunded_total,"
    "billing_email,line_item_1,line_item_2\n"
    "55,A-7,2026-03-02 11:23:00,completed,54,4,ada@example.com,"
    "name:Mug; big|product_id:3|sku:M|quantity:2|total:19.00|sub_total:20,"
    "name:Lamp|product_id:4|sku:L|quantity:1|total:30.00\n",
    "WebToffee, side by side": "order_number,order_date,status,order_total,refunded_total,billing_first_name,"
    + ",".join(f"Product Item {n} {part}" for n in (1, 2, 3) for part in ("Name", "Quantity", "Total"))
    + "\nA-7,2026-03-02,wc-completed,54,4,Ada,Mug; big,2,19,Lamp,1,30,,,\n",
    "SkyVerge": "order_id,order_number,order_number_formatted,order_date,status,order_total,"
    "refunded_total,line_items\n"
    r"55,7,A-7,2026-03-02,completed,54,4,"
    r"id:1|name:Mug\; big|quantity:2|total:19.00|meta:a=b;id:2|name:Lamp|quantity:1|total:30",
    "one row for each item": "order_number,order_date,status,order_total,refunded_total,billing_first_name,"
    "item_name,item_quantity,item_total\n"
    "A-7,2026-03-02,completed,54,-4,Ada,Mug; big,2,19\nA-7,2026-03-02,completed,54,-4,Ada,Lamp,1,30\n",
}


@pytest.mark.parametrize("export", WOOCOMMERCE)
def test_woocommerce_exports_need_no_options(run_import, export):
    assert "WooCommerce" in run_import(WOOCOMMERCE[export])

    assert orders("number", "status", "paid_minor", "refunded_minor") == [("A-7", "shipped", 5_400, 400)]
    assert lines() == [("A-7", "Mug; big", 2, 950, 0), ("A-7", "Lamp", 1, 3_000, 0)]


def test_woocommerce_orders_that_were_never_paid_have_nothing_to_refund(run_import):
    words = [
        "pending,",
        "On hold,",
        "Failed,",
        "Cancelled,",
        "Cancelled,2026-03-02",
        "Processing,",
        "Refunded,",
    ]
    rows = [f"{number},2026-03-02,9,{word}" for number, word in enumerate(words)]

    run_import("\n".join(["Order Number,Order Date,Order Total Amount,Order Status,Paid Date", *rows]))

    assert [refundable_minor(order) for order in Order.objects.order_by("number")] == [
        0,
        0,
        0,
        0,
        900,
        900,
        0,
    ]


def test_woocommerces_own_report_lists_refunds_as_rows(run_import):
    run_import(
        "Date,Order #,N. Revenue (formatted),Status,Customer,Product(s),Items sold,Net Sales\n"
        "2026-03-09 10:00:00,7,-$4.00,completed,Ada,,0,-4\n"
        '2026-03-02 10:00:00,7,$54.00,completed,Ada,"2× Mug,\xa0big,\xa01×\xa0Lamp",3,49\n'
        "Total,14,$50.00,,,,3,45\n"
    )

    assert orders("total_minor", "refunded_minor") == [(5_400, 400)]
    assert lines() == [("7", "Mug, big", 2, None, 0), ("7", "Lamp", 1, None, 0)]


def test_an_item_that_was_typed_over_is_kept_by_name(run_import):
    run_import("order_number,order_date,order_total,line_item_1\n7,2026-03-02,54,Mug\n")

    assert lines() == [("7", "Mug", None, None, 0)]


def test_a_shopify_variant_without_a_title_is_not_given_a_name(run_import):
    run_import(
        "Handle,Title,Option1 Value,Variant SKU\nmug,,Blue,M1\nlamp,Lamp,Red,L1\n", command="import_products"
    )

    assert list(Product.objects.values_list("name", flat=True)) == ["Lamp - Red"]


PRODUCTS = {
    "ours": "product_id,product_name,category,description\nM1,Mug - Blue,Kitchen,Tall & thin\n"
    "M1,Mug - Blue,Kitchen,Tall & thin\nEnd of list\n",
    "workbook": workbook(
        Catalogue=[["SKU", "Title", "Type", "Details"], ["M1", "Mug - Blue", "Kitchen", "Tall & thin"]]
    ),
    "shopify": "Handle,Title,Body (HTML),Type,Option1 Value,Variant SKU,Image Src\n"
    "mug,Mug,<p>Tall &amp;</p><p>thin</p>,Kitchen,Blue,M1,a.png\nmug,,,,,,b.png\n",
    "woocommerce": "ID,SKU,Name,Short description,Description,Categories\n"
    '3,M1,Mug - Blue,Tall & thin,,"Home > Kitchen, Gifts"\n',
}


@pytest.mark.parametrize("form", PRODUCTS)
def test_product_files(run_import, form):
    assert "1 added" in run_import(PRODUCTS[form], command="import_products")
    assert "1 unchanged" in run_import("product_id,category\nm1,Kitchen\n", command="import_products")

    assert list(Product.objects.values_list("code", "name", "category", "description")) == [
        ("M1", "Mug - Blue", "Kitchen", "Tall & thin")
    ]


def test_a_product_described_twice_is_refused(run_import):
    with pytest.raises(CommandError, match="Rows 2 and 4 describe product “m1” differently"):
        run_import("product_id,product_name\nM1,Mug\nL1,Lamp\nm1,Cup\n", command="import_products")

    assert not Product.objects.exists()


def check_sample_figures(sample_data, name):
    expected = json.loads((sample_data / "expected.json").read_text())[name]
    total = Order.objects.aggregate(total=Sum("total_minor"))["total"]
    assert total == Decimal(expected.get("total") or expected["total_without_those"]) * 100
    counts = {"orders": Order, "lines": OrderLine, "customers": Customer}
    for what in counts.keys() & expected.keys():
        assert counts[what].objects.count() == expected[what]
    return expected


SAMPLES = ["retail-orders.csv", "online-retail-day.csv", "shopify-orders.csv", "woocommerce-orders.csv"]


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_files_give_their_known_figures(run_import, sample_data, name):
    printed = run_import(sample_data / name)

    expected = check_sample_figures(sample_data, name)
    credit_notes = expected.get("invoices_with_negative_quantities", [])
    assert all(number in printed for number in credit_notes)
    count = expected.get("orders") or expected["invoices"] - len(credit_notes)
    assert f"0 added, 0 updated, {count:,} unchanged" in run_import(sample_data / name)


def test_each_sample_shopify_order_can_refund_what_was_paid_less_what_was_refunded(run_import, sample_data):
    run_import(sample_data / "shopify-orders.csv")

    with (sample_data / "shopify-orders.csv").open(encoding="utf-8-sig", newline="") as file:
        firsts = [row for row in csv.DictReader(file) if row["Total"]]
    due = {
        row["Name"][1:]: (Decimal(row["Total"]) - Decimal(row["Refunded Amount"])) * 100
        if row["Paid at"]
        else 0
        for row in firsts
    }
    assert {order.number: refundable_minor(order) for order in Order.objects.all()} == due
    assert (
        sum(due.values())
        == Decimal(check_sample_figures(sample_data, "shopify-orders.csv")["paid_and_not_refunded"]) * 100
    )
