"""Our own files, and the names that other systems commonly give the same columns."""

from django.utils.translation import gettext_lazy as _

from orders.importers.formats.base import OrderFormat, ProductFormat


class Orders(OrderFormat):
    label = _("A table of orders")
    # A name that could mean two things is left for the owner to match: Name, ID, Discount.
    columns = {
        "order_id": "order number, order no, order #, order num, order_id, order, order ref, "
        "order reference, order name, invoice no, invoice number, invoice #, invoice id, invoice, "
        "receipt number, bestellnummer",
        "order_date": "order_date, order datetime, date ordered, ordered at, date created, created at, "
        "created on, invoice date, purchase date, sale date, date, created, bestelldatum, datum",
        "status": "status, order status, fulfillment status, fulfilment status, shipping status, "
        "delivery status",
        "payment_status": "payment_status, financial status",
        "currency": "currency, currency code, order currency",
        "total": "order total, order total amount, grand total, invoice total, order amount, order value, "
        "total, total amount, total price, amount",
        "amount_paid": "amount_paid, paid amount, total paid",
        "amount_refunded": "amount_refunded, refunded amount, refund amount, order refund amount, "
        "total refunded, refunded total, refund total, refunded",
        "amount_outstanding": "amount_outstanding, outstanding balance, balance due, amount due",
        "order_discount": "order_discount, discount total, total discount",
        "cancelled_at": "cancelled_at, canceled at",
        "payment_reference": "payment_reference, payment intent, payment intent id, payment id, charge id",
        "tracking_number": "tracking_number, tracking, tracking no, tracking #, tracking code, tracking id",
        "email": "email, customer email, email address, billing email, buyer email, contact email",
        "customer_id": "customer_id, customer number, customer no, customer #, customer code, client id",
        "customer_name": "customer_name, billing name, buyer name, full name, client name, customer, "
        "buyer, shipping name",
        "first_name": "first_name, billing first name, customer first name",
        "last_name": "last_name, billing last name, customer last name, surname",
        "region": "region, city, billing city, shipping city, ship city, town, province, county, country, "
        "billing country, shipping country",
        "product_id": "product_id, sku, item sku, product sku, stock code, product code, item code, item id",
        "product_name": "product_name, item name, product, item, product title, item title, description, "
        "item description, product description",
        "category": "category, product category, item category, product type",
        "quantity": "quantity, qty, item quantity, quantity ordered, units",
        "unit_price": "unit_price, price, item price, price each, price per unit, product price",
        "line_total": "line_total, line amount, item total, row total, extended price",
        "line_discount": "line_discount, item discount",
    }


class Products(ProductFormat):
    label = _("A table of products")
    columns = {
        "product_id": "product_id, sku, stock code, product code, item code, item id, code, id",
        "product_name": "product_name, name, title, product title, product, item name, item",
        "category": "category, product category, categories, product type, type",
        "description": "description, product description, long description, short description, details",
    }
