"""Checks our documents, and the fake's answers, against the schema that Shopify publishes on npm."""

import gzip
import json
import shutil
import subprocess
import tarfile

import pytest
from django.conf import settings
from graphql import build_client_schema, execute_sync, parse, validate
from graphql.validation import NoDeprecatedCustomRule, specified_rules

from orders.stores.base import store_for
from orders.stores.shopify import documents
from tests.approvals.steps import ask, sweep
from tests.fakes.store import Item
from tests.services import lacking
from tests.stores.steps import synced

PACKAGE = "@shopify/dev-mcp@1.16.0"
NAME = f"admin_{documents.API_VERSION}.json.gz"
DOCUMENTS = {
    text
    for name, text in vars(documents).items()
    if name.isupper() and text.startswith(("query", "mutation"))
}


@pytest.fixture
def schema(tmp_path):
    kept = settings.MODEL_CACHE / "shopify" / NAME
    if not kept.exists():
        if not shutil.which("npm"):
            lacking("npm is needed to download Shopify's schema")
        packed = subprocess.run(["npm", "pack", PACKAGE], cwd=tmp_path, capture_output=True, text=True)
        if packed.returncode:
            lacking(f"{PACKAGE} could not be downloaded: {packed.stderr[-300:]}")
        with tarfile.open(next(tmp_path.glob("*.tgz"))) as package:
            content = package.extractfile(f"package/dist/data/{NAME}").read()
        kept.parent.mkdir(parents=True, exist_ok=True)
        (partial := kept.with_suffix(".part")).write_bytes(content)
        partial.replace(kept)
    published = json.loads(gzip.decompress(kept.read_bytes()))
    return build_client_schema(published.get("data", published), assume_valid=True)


def test_documents_variables_and_the_fakes_answers_fit_shopifys_schema(schema, shop, shopify):
    shopify.exchanges = []
    shopify.stock("Lamp", [(f"L{n}", f"Size {n}") for n in range(21)])
    placed, order = synced(shop, shopify, items=[Item(price=10, discount=1)] * 21, tracking=("1Z1",))
    shopify.faults.append("drop")
    ask(order, "20")
    store = store_for(shop.connections.get())
    store.check()
    store.orders_with_ids([str(placed.id)])
    sweep()

    for text in DOCUMENTS:
        assert validate(schema, parse(text), [*specified_rules, NoDeprecatedCustomRule]) == []
    assert validate(schema, parse(documents.ORDER.replace("legacyResourceId", "legacyId")))
    assert {request["query"] for request, _answer in shopify.exchanges} == DOCUMENTS
    # Executing with the answer as its data checks the variables, and the answer's types, enums and nulls.
    for request, answer in shopify.exchanges:
        result = execute_sync(schema, parse(request["query"]), answer["data"], None, request["variables"])
        assert (result.errors, result.data) == (None, answer["data"])
