import io

import openpyxl

from orders.models import Order, OrderLine

ORDERS = """\
order_id,order_date,status,total,customer_name,email,product_name,unit_price,quantity
1001,2026-03-02,delivered,1269.49,Zoë Zürich,ada@example.com,Mug,12.25,2
1001,2026-03-02,delivered,1269.49,Zoë Zürich,ada@example.com,Television,1240.00,1
1002,2026-03-17,pending,30.50,Bob,bob@example.com,Lamp,30.50,1
"""


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def orders(*fields):
    return list(Order.objects.order_by("number").values_list(*fields))


def lines():
    fields = ("order__number", "product__name", "quantity", "unit_price_minor", "discount_minor")
    return list(OrderLine.objects.order_by("order__number", "id").values_list(*fields))
