import zipfile
from datetime import date, datetime
from io import BytesIO

import openpyxl
import pytest
from django.core.management import CommandError

from orders.importers import writer
from orders.importers.files import spool, tables
from orders.models import Customer, Order, Product
from orders.shops.models import AuditEntry, Shop
from tests.importers.files import ORDERS, lines, orders, workbook

HEADER, *ROWS = ORDERS.splitlines()
CELLS = [row.split(",") for row in ORDERS.splitlines()]
TYPED = [
    [1001, datetime(2026, 3, 2, 9), "delivered", 1269.49, "Zoë Zürich", "ada@example.com", "Mug", 12.25, 2],  # noqa: DTZ001
    [
        1001,
        date(2026, 3, 2),
        "delivered",
        1269.4900000000002,
        "Zoë Zürich",
        "ada@example.com",
        "Television",
        1240,
        1,
    ],
    [1002, 46098, "pending", "30,50", "Bob", "bob@example.com", "Lamp", 30.5, 1],
]
SAME_ORDERS = {
    "byte order mark": "\ufeff" + ORDERS,
    "windows": ORDERS.replace("\n", "\r\n").encode("cp1252"),
    "old mac": ORDERS.replace("\n", "\r"),
    "utf-16 with tabs": ORDERS.replace(",", "\t").encode("utf-16"),
    "german": "sep=;\n" + ORDERS.replace(",", ";").replace("1269.49", "1.269,49").replace(".25", ",25"),
    "title, gaps and a total": f"Sales, March\nDate:,1 April\n\n{HEADER}\n,,,$\n"
    + "\n,,,\n".join(ROWS)
    + "\nTotal,,,1299.99\nMade by Ann",
    "other header spellings": ORDERS.replace("order_id,order_date", " Order No. ,ORDER DATE").replace(
        "total", "Total ($)"
    ),
    "two exports joined": "\n".join([HEADER, *ROWS[:2], "\ufeff" + HEADER, ROWS[2]]),
    "rows apart": "\n".join([HEADER, ROWS[0], ROWS[2], "#" + ROWS[1]]),
    "order on its first row only": "\n".join([HEADER, ROWS[0], ",,,,,,Television,1240.00,1", ROWS[2]]),
    "ids as a spreadsheet leaves them": ORDERS.replace("1001,", "1001.0,").replace("1002,", '"1,002",'),
    "day first, shown by a later row": ORDERS.replace("2026-03-02", "02/03/2026").replace(
        "2026-03-17", "17/03/2026"
    ),
    "thousands, shown by another row": ORDERS.replace("1240.00", '"1,240"'),
    "trailing separators": ORDERS.replace("\n", ",\n"),
    "workbook": workbook(
        Notes=[["Read me"]], Orders=[["March"], [], *([None, *row] for row in [CELLS[0], *TYPED])]
    ),
}


@pytest.mark.parametrize("form", SAME_ORDERS)
def test_ordinary_forms_of_one_file_give_the_same_orders(run_import, form):
    run_import(SAME_ORDERS[form])

    assert orders("number", "date", "status", "total_minor", "customer__name") == [
        ("1001", date(2026, 3, 2), "delivered", 126_949, "Zoë Zürich"),
        ("1002", date(2026, 3, 17), "pending", 3_050, "Bob"),
    ]
    assert lines() == [
        ("1001", "Mug", 2, 1_225, 0),
        ("1001", "Television", 1, 124_000, 0),
        ("1002", "Lamp", 1, 3_050, 0),
    ]


@pytest.mark.parametrize(
    ("name", "encoding"), [("驹背爆绊", "utf-8"), ("−", "utf-8"), ("€ “Šimon”", "cp1252"), ("রাহুল", "utf-16")]
)
def test_the_encoding_is_found_from_a_single_late_word(run_import, monkeypatch, name, encoding):
    monkeypatch.setattr(tables, "BLOCK", 64)

    run_import(ORDERS.replace("Zoë Zürich", "Zoe").replace("Bob", f"B {name}").encode(encoding))

    assert Order.objects.get(number="1002").customer.name == f"B {name}"


def far_off_cell():
    book, content = openpyxl.Workbook(), BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "order_id", 1
    book.save(content)
    return content.getvalue()


def zipped(text):
    content = BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("orders.csv", text)
    return content.getvalue()


BAD_FILES = {
    "Row 4, column “total”: “thirty” is not a number": ORDERS.replace("pending,30.50", "pending,thirty"),
    "Row 3, column “quantity”: “\\$1” is not a quantity": ORDERS.replace("1240.00,1", "1240.00,$1"),
    "Row 4, column “order_date”: “2026-02-30” is not a date": ORDERS.replace("03-17", "02-30"),
    "Row 4, column “order_date”: the date is missing": ORDERS.replace("2026-03-17", ""),
    "Row 4, column “order_id”: the order number is missing": ORDERS.replace("1002", ""),
    "“1.23457E\\+11” was damaged by a spreadsheet": ORDERS.replace("1002", "1.23457E+11"),
    "“0.505” has more decimals than USD": ORDERS.replace("pending,30.50", "pending,0.505"),
    "“€12.25” is not in USD": ORDERS.replace("12.25", "€12.25"),
    "“1001”: rows 2 and 3 disagree in column “email”": ORDERS.replace(
        "ada@example.com,T", "eve@example.com,T"
    ),
    "rows 2 and 5 disagree in column “total”.*line_total": ORDERS + ROWS[0].replace("1269.49", "5"),
    "Row 4 has more cells than the header": ORDERS.replace("Lamp", "Lamp, red"),
    "Line 3 has a misplaced or unclosed quote": ORDERS.replace("Television", '"Television'),
    "Row 4, the last, is incomplete": ORDERS[:-40],
    "has a NUL character": ORDERS.replace("Bob", "B\0b"),
    "is longer than 64 characters": ORDERS.replace("1002", "9" * 65),
    "Row 2: order “1” has no total": "order_id,order_date,unit_price,quantity\n1,2026-03-02,,2\n",
    "price times quantity is too large": "order_id,order_date,unit_price,quantity\n"
    "1,2026-03-02,99999999999,999999999\n",
    "(?s)recognised as: Order number.*“Ref”.*--map": ORDERS.replace("order_id", "Ref"),
    "column names, but no orders": HEADER,
    "The file is empty": b"",
    "not a CSV or xlsx file": b"%PDF-1.7\n\xe2\xe3\n",
    "old or password-protected Excel": b"\xd0\xcf\x11\xe0\xa1\xb1",
    "Unzip it": zipped(ORDERS),
    "workbook is damaged": workbook(Orders=CELLS)[:-100],
    "workbook is too large": far_off_cell(),
    "Row 4, column “total”: “#DIV/0!”": workbook(
        Orders=[["March"], [], CELLS[0], [1, "2026-03-02", "", "#DIV/0!"]]
    ),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_explained_and_changes_nothing(run_import, monkeypatch, message):
    monkeypatch.setattr(writer, "BATCH_ROWS", 1)
    Shop.objects.update(orders_updated_at=None)

    with pytest.raises(CommandError, match=message):
        run_import(BAD_FILES[message])

    assert (Order.objects.count(), Customer.objects.count(), Product.objects.count()) == (0, 0, 0)
    assert Shop.objects.get().orders_updated_at is None


def test_several_bad_rows_are_named_at_once(run_import):
    with pytest.raises(CommandError, match=r"(?s)Row 2,.*Row 21,.*more problems"):
        run_import("order_id,order_date,total\n" + "".join(f"{n},2026-03-02,x\n" for n in range(50)))


def test_a_file_past_the_limit_is_refused(run_import, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(tables.MAX_FILE_BYTES + 1)

    with pytest.raises(CommandError, match="limit of 500 MB"):
        run_import(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("row", "question", "answer", "expected"),
    [
        (
            "1,01/02/2026,5",
            "Row 2.*1 February 2026 or 2 January 2026",
            ["--date-order", "mdy"],
            (date(2026, 1, 2), 500),
        ),
        ('1,2026-01-02,"1,230"', "Row 2.*1230 or 1.23,", ["--decimal", "."], (date(2026, 1, 2), 123_000)),
        ('1,2026-01-02,"1,230"', "--decimal ,", ["--decimal", ","], (date(2026, 1, 2), 123)),
    ],
)
def test_what_no_row_settles_is_asked(run_import, row, question, answer, expected):
    content = f"order_id,order_date,total\n{row}\n2,05/05/2026,7\n"

    with pytest.raises(CommandError, match=question):
        run_import(content)
    run_import(content, *answer)

    assert orders("date", "total_minor")[0] == expected


def test_rows_that_show_both_ways_settle_nothing(run_import):
    content = "order_id,order_date,total\n1,01/02/2026,5\n2,13/02/2026,5\n3,02/13/2026,5\n"

    with pytest.raises(CommandError, match="--date-order"):
        run_import(content)
    with pytest.raises(CommandError, match=r"Row 4.*not a day-first date"):
        run_import(content, "--date-order", "dmy")


def test_like_sheets_are_asked_about_and_the_rest_are_named(run_import):
    content = workbook(March=CELLS[:3], April=[CELLS[0], CELLS[3]])

    with pytest.raises(CommandError, match="--sheet April"):
        run_import(content)

    assert "Other sheets (1): March" in run_import(content, "--sheet", "april")
    assert orders("number") == [("1002",)]


def test_columns_can_be_matched_and_left_out(run_import):
    content = "Beleg;Tag;Betrag;Email;Refund?\nA7;2026-03-02;12,50;x@example.com;no\n"
    matches = [
        "--map",
        "beleg=order_id",
        "--map",
        "Tag=order_date",
        "--map",
        "Betrag=total",
        "--map",
        "Email=",
    ]

    assert "may change what can be refunded (1): “Refund?”" in run_import(content, *matches)
    assert orders("number", "total_minor", "status", "customer") == [("A7", 1_250, "unknown", None)]
    with pytest.raises(CommandError, match="Did you mean “total”"):
        run_import(content, "--map", "Betrag=totl")
    with pytest.raises(CommandError, match="Did you mean “Betrag”"):
        run_import(content, "--map", "Betrg=total")


def test_each_order_has_its_own_currency(run_import):
    rows = ["1,2026-03-02,jpy,4500", "2,2026-03-02,KWD,0.125", "3,2026-03-02,,£3", "4,2026-03-02,,4"]

    run_import("\n".join(["order_id,order_date,currency,total", *rows]))

    assert orders("currency", "total_minor") == [("JPY", 4_500), ("KWD", 125), ("GBP", 300), ("USD", 400)]


def test_a_total_is_worked_out_from_awkward_lines(run_import):
    printed = run_import(
        "order_id,order_date,product_name,unit_price,quantity,line_total\n"
        "1,2026-03-02,Mug,10,2,\n1,2026-03-02,Voucher,-5,1,\n"
        "2,2026-03-02,Pen,,3,10.00\n3,2026-03-02,Pin,0.001,1500,\n4,2026-03-02,Cheese,8,0.25,\n"
        "5,2026-03-02,Mug,10,-1,\n"
    )

    assert orders("total_minor") == [(1_500,), (1_000,), (150,), (200,)]
    assert lines() == [
        ("1", "Mug", 2, 1_000, 500),
        ("2", "Pen", 3, 334, 2),
        ("3", "Pin", 1_500, 1, 1_350),
        ("4", "Cheese", None, 800, 0),
    ]
    assert "negative quantities or totals (1): 5" in printed


def test_a_file_with_fewer_columns_overwrites_nothing(run_import):
    run_import(ORDERS)

    printed = run_import(
        "order_id,order_date,unit_price,quantity\n1001,2026-03-02,12.25,2\n1001,2026-03-02,1240,1\n"
    )

    assert "0 added, 0 updated, 1 unchanged" in printed


def test_a_dry_run_counts_and_changes_nothing(run_import):
    run_import("\n".join([HEADER, ROWS[2]]))
    audited = AuditEntry.objects.count()

    printed = run_import(ORDERS.replace("pending", "shipped"), "--dry-run")

    assert "1 added, 1 updated, 0 unchanged" in printed
    assert orders("number", "status") == [("1002", "pending")]
    assert (Customer.objects.count(), Product.objects.count(), AuditEntry.objects.count()) == (1, 1, audited)


def test_orders_come_back_whole_from_the_spool_and_across_batches(run_import, monkeypatch):
    monkeypatch.setattr(spool, "ORDERS_A_PAGE", 7)
    monkeypatch.setattr(writer, "BATCH_ROWS", 50)
    rows = [
        f"{n:03},2026-03-02,99,u{n % 30}@example.com,P{(n + k) % 40},{k + 1},{n}"
        for n in range(60)
        for k in range(n % 3 + 1)
    ]
    content = "\n".join(["order_id,order_date,total,email,product_name,quantity,unit_price", *rows])

    run_import(content)

    assert [line[:4] for line in lines()] == [
        (f"{n:03}", f"P{(n + k) % 40}", k + 1, n * 100) for n in range(60) for k in range(n % 3 + 1)
    ]
    assert orders("customer__email") == [(f"u{n % 30}@example.com",) for n in range(60)]
    assert "0 added, 0 updated, 60 unchanged" in run_import(content)
