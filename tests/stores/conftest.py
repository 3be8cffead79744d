import pytest

from orders.stores.shopify import api
from tests.approvals.conftest import commits  # noqa: F401
from tests.approvals.steps import connect
from tests.fakes.shopify import FakeShopify
from tests.fakes.woocommerce import FakeWooCommerce


@pytest.fixture(autouse=True)
def no_indexing_or_old_tokens(monkeypatch):
    monkeypatch.setattr("orders.importers.writer._announce", lambda catalogue, wait: None)
    monkeypatch.setattr(api, "_tokens", {})  # A port can be a different fake's in the next test.


@pytest.fixture
def shopify(shop):
    with FakeShopify() as fake:
        connect(shop, fake)
        yield fake


@pytest.fixture
def woocommerce(shop):
    with FakeWooCommerce() as fake:
        connect(shop, fake)
        yield fake


@pytest.fixture(params=["shopify", "woocommerce"])
def store(request, shop):
    return request.getfixturevalue(request.param)
