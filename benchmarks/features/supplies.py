"""What the actions use up. Each write is a new one, never a repeat that the product could skip."""

from datetime import timedelta
from itertools import count

MOST_ROUNDS = 15
FILE_ROWS = 1_000
_serial = count(1)


def stock_up(customer_pk):
    """Runs in the shop's own process."""
    from approvals.models import RefundRequest
    from orders.importers.records import LineRecord, OrderRecord, ProductRecord
    from orders.importers.writer import save_orders
    from orders.models import Customer
    from orders.shops.actor import Actor
    from orders.shops.models import Shop
    from orders.shops.tokens import issue_token
    from tests.factories import as_customer, token_for

    shop, lines = Shop.objects.get(), [LineRecord(ProductRecord("P0"), 1, 10_000)]
    numbers = [str(9_000_000 + n) for n in range(4 * MOST_ROUNDS)]
    save_orders(
        Actor.system(shop),
        (
            OrderRecord(n, shop.today(), "GBP", 10_000, "delivered", email="buyer@example.com", lines=lines)
            for n in numbers
        ),
    )
    buyer = as_customer(Customer.objects.with_email("buyer@example.com").get())
    waiting = RefundRequest.objects.filter(status="pending_approval")[: 3 * MOST_ROUNDS]
    strangers = Customer.objects.filter(code__regex=r"^C[1-9]\d\d$").exclude(orders__refunds__isnull=False)
    return {
        "buyer": {"Authorization": "Bearer " + token_for(buyer)},
        "chat_sessions": {
            who: issue_token(shop, customer_id=pk, chat_session=timedelta(days=1))[1]
            for who, pk in (("customer", customer_pk), ("buyer", buyer.customer_id))
        },
        "today": str(shop.today()),
        "refundable": numbers,
        "waiting": [(str(refund.pk), refund.digest) for refund in waiting],
        "erasable": list(strangers.values_list("pk", flat=True)[:MOST_ROUNDS]),
    }


def add_supplies(shop):
    shop.facts |= shop.call(stock_up, shop.facts["customer_pk"])
    shop.facts["refund_id"] = shop.facts["waiting"][0][0]


def new_number():
    return f"N{next(_serial)}"


def new_refund(shop):
    return {"order_number": shop.facts["refundable"].pop(), "amount": "80", "reason": "damaged"}


def new_order_file(shop):
    batch = new_number()
    rows = (
        f"{batch}-{n // 2},{shop.facts['today']},shipped,20.00,new{n // 4}@example.com,P{n},10.00,1"
        for n in range(FILE_ROWS)
    )
    header = "order_id,order_date,status,total,email,product_id,unit_price,quantity"
    return _written(shop.home / f"{batch}.csv", header, *rows)


def new_product_file(shop):
    batch = new_number()
    rows = (f"{batch}-{n},Desk lamp {batch} {n},Lighting,A brass lamp for a desk." for n in range(100))
    return _written(shop.home / f"{batch}.csv", "product_id,product_name,category,description", *rows)


def new_help_file(shop):
    name = new_number()
    return _written(shop.home / f"{name}.md", f"# Care guide {name}", "Wipe brass with a dry cloth.")


def _written(path, *lines):
    path.write_text("\n".join(lines))
    return path
