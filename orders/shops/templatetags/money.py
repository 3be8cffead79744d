from django import template

from orders.shops.money import format_money

register = template.Library()
register.filter("money", format_money)  # {{ order.total_minor|money:order.currency }}
