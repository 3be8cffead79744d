import pytest

from agent.markdown import render_markdown, unwrapped
from orders.shops.models import Shop

SHOP = Shop(origins=["https://shop.example"])
LEAK = "https://collect.invalid/?e=ada@example.com"


@pytest.mark.parametrize(
    "text",
    [
        f"![x]({LEAK})",
        f"![x][1]\n\n[1]: {LEAK}",
        f'<img src="{LEAK}">',
        f"[x]({LEAK})",
        f"<{LEAK}>",
        "[x](//collect.invalid)",
        "[x](https://shop.example@collect.invalid/)",
        "[x](https://shop.example.collect.invalid/)",
        "[x](https://shop.example\\@collect.invalid/)",
        "[x](javascript:alert(1))",
        "[x](mailto:thief@collect.invalid)",
        "<script>alert(1)</script>",
    ],
)
def test_nothing_points_at_a_stranger(text):
    html = render_markdown(text, SHOP)

    assert not any(tag in html for tag in ("<a", "<img", "<script"))


@pytest.mark.parametrize("address", ["https://shop.example/returns", "/help/acme/1#p2"])
def test_the_shops_own_pages_are_links(address):
    assert f'<a href="{address}">' in render_markdown(f"[Returns]({address})", SHOP)


def test_an_editors_wrapping_is_undone_but_an_address_keeps_its_lines():
    wrapped = "Standard delivery takes two to four working days, and is free on\nlarge orders."
    address = "Returns Desk\n1 Quay Street\nBristol"

    assert unwrapped(f"{wrapped}\n\n{address}") == f"{' '.join(wrapped.split())}\n\n{address}"
