"""The index follows the database: in this process at once, and in others through the stored vectors."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agent.knowledge import index, vectors
from agent.knowledge.corpora import PRODUCTS
from agent.knowledge.embeddings import model_id
from agent.knowledge.models import ProductVector, SearchState
from agent.knowledge.products import search_products
from agent.knowledge.tasks import sweep_search
from orders.models import Product
from orders.signals import catalogue_changed
from tests.factories import make_product


@pytest.fixture
def stored_vectors_only(monkeypatch, embedding_model):
    """As with a large change, which a search leaves to the worker."""
    monkeypatch.setattr(index, "MAX_ROWS_EMBEDDED_IN_SEARCH", 0)


def names(actor, query):
    return [product["product_name"] for product in search_products(actor, query)["products"]]


def rename(product, name, at=None):
    Product.objects.filter(pk=product.pk).update(name=name, updated_at=at or timezone.now())


def test_additions_edits_and_deletions_count_at_once(no_model, shop, visitor):
    lamp = make_product(shop, "Lamp")
    assert names(visitor, "lamp") == ["Lamp"]

    rename(lamp, "Kettle")
    assert (names(visitor, "lamp"), names(visitor, "kettle")) == ([], ["Kettle"])

    make_product(shop, "Old Teapot", updated_at=timezone.now() - timedelta(days=9))
    assert names(visitor, "teapot") == ["Old Teapot"]

    lamp.delete()
    assert index.find_candidates(PRODUCTS, visitor, "kettle", limit=5)[0].words == 0


def test_words_serve_until_the_sweep_has_stored_vectors(
    stored_vectors_only, shop, visitor, django_capture_on_commit_callbacks
):
    make_product(shop, "Violin")
    assert (names(visitor, "violin"), names(visitor, "string instrument")) == (["Violin"], [])

    with django_capture_on_commit_callbacks(execute=True):
        sweep_search()

    assert names(visitor, "string instrument") == ["Violin"]


def test_an_import_that_waits_ends_with_search_current(stored_vectors_only, shop, visitor, monkeypatch):
    monkeypatch.setattr(vectors, "BATCH_ROWS", 2)
    for name in ("Violin", "Kettle", "Tent"):
        make_product(shop, name)

    catalogue_changed.send(Product, shop=shop, wait=True)
    catalogue_changed.send(Product, shop=shop, wait=True)

    assert SearchState.objects.get().revision == 2
    assert names(visitor, "camping shelter") == ["Tent"]


def test_an_edit_that_commits_late_is_noticed_through_its_vector(stored_vectors_only, shop, visitor):
    lamp = make_product(shop, "Lamp")
    make_product(shop, "Tent", updated_at=timezone.now() + timedelta(minutes=5))
    vectors.embed_all_changes(shop)
    assert names(visitor, "lamp") == ["Lamp"]

    rename(lamp, "Violin")
    vectors.embed_all_changes(shop)

    assert (names(visitor, "lamp"), names(visitor, "string instrument")) == ([], ["Violin"])


def test_another_models_vectors_are_ignored_and_then_replaced(stored_vectors_only, shop, visitor):
    make_product(shop, "Violin")
    vectors.embed_all_changes(shop)
    ProductVector.objects.update(model_id="earlier", numbers=bytes(4 * 768))
    assert names(visitor, "violin") == ["Violin"]

    vectors.embed_all_changes(shop)

    assert ProductVector.objects.get().model_id == model_id()
    assert names(visitor, "string instrument") == ["Violin"]


def test_work_waits_for_a_live_lease_and_takes_over_a_dead_one(embedding_model, shop):
    make_product(shop, "Violin")
    SearchState.objects.create(shop=shop, leased_until=timezone.now() + timedelta(seconds=30))
    assert not vectors.embed_changes(shop, seconds=5)

    SearchState.objects.update(leased_until=timezone.now() - timedelta(seconds=1))

    assert vectors.embed_changes(shop, seconds=5)
    assert not vectors.has_changes(shop)


def test_an_import_without_a_model_succeeds_and_says_why(no_model, shop, caplog):
    make_product(shop, "Violin")

    catalogue_changed.send(Product, shop=shop, wait=True)

    assert "COUNTERSIGN_EMBEDDING_MODEL" in caplog.text


def test_a_search_of_an_unchanged_catalogue_makes_four_queries(
    embedding_model, shop, visitor, django_assert_num_queries
):
    for number in range(50):
        make_product(shop, f"Mug {number}")
    vectors.embed_all_changes(shop)
    names(visitor, "mug")

    with django_assert_num_queries(4):
        names(visitor, "mug")


def test_a_starting_server_reads_the_catalogue_before_anyone_searches(no_model, shop):
    make_product(shop, "Violin")

    index.load_indexes()

    assert sum(len(loaded.ids) for loaded in index._indexes.values()) == 1
