"""An installation of thousands of shops must not work through them all on each sweep or start."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent.knowledge import index
from agent.knowledge import tasks as search_tasks
from agent.knowledge.corpora import PRODUCTS
from config.celery import app
from orders.shops.actor import Actor
from orders.shops.models import Shop


def add_shops(first, last):
    return Shop.objects.bulk_create(
        Shop(slug=f"s{n}", currency="USD", conversation_retention_days=[None, 30][n % 2])
        for n in range(first, last)
    )


def queries_made_by(work):
    with CaptureQueriesContext(connection) as queries:
        work()
    return len(queries)


@pytest.fixture
def no_embedding_model(monkeypatch):
    monkeypatch.setattr(index, "model_id", lambda: "")


def test_more_shops_cost_no_sweep_and_no_start_more_queries(db, no_embedding_model, monkeypatch):
    monkeypatch.setattr(index, "SHOPS_LOADED_AT_START", 2)
    app.loader.import_default_modules()
    chores = {name: app.tasks[name] for name in app.conf.beat_schedule} | {"start": index.load_indexes}
    assert len(chores) > 10

    def costs():
        index.forget_indexes()
        return {name: queries_made_by(chore) for name, chore in chores.items()}

    add_shops(0, 4)
    with_few = costs()
    add_shops(4, 40)

    assert costs() == with_few


def test_shops_take_turns_in_the_search_sweep_and_none_is_left_out(db, monkeypatch):
    shops, rounds = add_shops(0, 250), []
    monkeypatch.setattr(search_tasks, "wake", lambda task, shop_id: rounds[-1].append(shop_id))

    for turn in range(3):
        rounds.append([])
        with time_machine.travel(datetime(2027, 1, 1, tzinfo=UTC) + turn * timedelta(seconds=30)):
            search_tasks.sweep_search()

    assert max(map(len, rounds)) <= search_tasks.SHOPS_PER_SWEEP
    assert sorted(shop_id for woken in rounds for shop_id in woken) == [shop.pk for shop in shops]


def test_a_process_keeps_the_search_indexes_of_its_latest_shops(db, no_embedding_model, monkeypatch):
    monkeypatch.setattr(index, "MAX_INDEXES", 3)
    shops = add_shops(0, 5)

    for shop in shops:
        index.find_candidates(PRODUCTS, Actor.system(shop), "mug", limit=1)

    assert [key[1] for key in index._indexes] == [shop.pk for shop in shops[2:]]
