"""How well and how fast products and help are found.

    python -m benchmarks.search [--data FOLDER] [--rows 100000] [--rounds 1]

The descriptions and questions in data/ are model-written and model-labelled. The descriptions are of products
in two public files, which --data must hold: online-retail-day.csv (UCI Online Retail, Daqing Chen, CC BY 4.0)
and retail-orders.csv (the retail domain of τ²-bench, Sierra, MIT). `*` in a label stands for any text.
Tune on data/tuning-descriptions-*.tsv only: data/product-descriptions.tsv is kept for measuring.
"""

import argparse
import csv
import importlib
import os
import random
import statistics
import time
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import django.core.management
import numpy as np

from benchmarks.shop import add_articles

DATA = Path(__file__).parent / "data"
CATALOGUE_COLUMNS = {
    "retail-orders.csv": ("product_id", "product_name", "category"),
    "online-retail-day.csv": ("StockCode", "Description", None),
}
# Neither shop sells these.
NOT_SOLD = (
    "car tyres", "lawn mower", "fresh salmon", "life insurance", "electric guitar", "chainsaw",
    "contact lenses", "nappies", "flight to Paris", "cement mixer", "qwertyuiop", "washing machine",
)  # fmt: skip


def read_table(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def new_visitor(slug):
    from orders.shops.actor import Actor
    from orders.shops.models import Shop

    return Actor.for_visitor(Shop.objects.create(slug=slug, name=slug, currency="GBP"), 1)


def add_products(shop, rows):
    from orders.models import Product

    fields = ("code", "name", "category", "description")
    products = (Product(shop=shop, **dict(zip(fields, row, strict=False))).with_keys() for row in rows)
    Product.objects.bulk_create(products, batch_size=2000)


def like(actor, phrases):
    """Product names, ranked by how many of the phrases `like` finds in them."""
    from orders.models import Product

    products = Product.objects.visible_to(actor).order_by("pk").values_list("pk", "name")
    hits = Counter(row for phrase in phrases for row in products.filter(name_key__contains=phrase))
    return [name for (_pk, name), _count in hits.most_common(3)]


def product_accuracy(folder, descriptions, show_misses):
    from agent.knowledge.products import search_products
    from agent.knowledge.vectors import embed_all_changes
    from agent.knowledge.words import content_words

    def search(actor, text):
        return [product["product_name"] for product in search_products(actor, text)["products"]]

    methods = {
        "search_products": search,
        "like, whole phrase": lambda actor, text: like(actor, [text]),
        "like, word by word": lambda actor, text: like(actor, content_words(text)),
    }
    cases, right, nothing = read_table(descriptions, delimiter="\t"), Counter(), 0
    for file, (code, name, category) in CATALOGUE_COLUMNS.items():
        actor = new_visitor(Path(file).stem)
        named = (row for row in read_table(folder / file) if row[name].strip())
        rows = {row[code].lower(): (row[code], row[name].strip(), row.get(category, "")) for row in named}
        add_products(actor.shop, rows.values())
        embed_all_changes(actor.shop)
        nothing += sum(not search(actor, text) for text in NOT_SOLD)
        for case in (case for case in cases if case["file"] == file):
            assert any(fnmatchcase(row[1], case["product"]) for row in rows.values()), case
            for method, find in methods.items():
                names = find(actor, case["description"])[:3]
                is_right = any(fnmatchcase(found, case["product"]) for found in names)
                right[method] += is_right
                if show_misses and find is search and not is_right:
                    print(f"  missed “{case['description']}” ({case['product']}): {names}")
    for method in methods:
        print(f"{method}: right product in the first three for {right[method]} of {len(cases)}")
    print(f"things that the shop does not sell: nothing found for {nothing} of {2 * len(NOT_SOLD)}")


def help_accuracy(show_misses):
    from agent.knowledge.help import search_help

    actor = new_visitor("help")
    add_articles(actor.shop)
    right, asked = Counter(), Counter()
    for case in read_table(DATA / "help-questions.tsv", delimiter="\t"):
        passages = search_help(actor, case["question"], remember=False)["passages"]
        found = [passage["url"].rpartition("/help/help/")[2] for passage in passages]
        kind = "right passage found" if case["passage"] else "no answer exists, and nothing found"
        is_right = case["passage"] in found if case["passage"] else not found
        asked[kind] += 1
        right[kind] += is_right
        if show_misses and not is_right:
            print(f"  missed “{case['question']}”: {found}")
    for kind in asked:
        print(f"search_help: {kind} for {right[kind]} of {asked[kind]}")


def generated_texts(count, vocabulary, length, rng):
    """Word frequencies follow Zipf's law, as in real text, so common words have very long posting lists."""
    weights = 1 / np.arange(1, len(vocabulary) + 1)
    picks = rng.choice(len(vocabulary), (count, length), p=weights / weights.sum())
    return [" ".join(vocabulary[pick] for pick in row) for row in picks.tolist()]


def speed(row_count, rounds):
    from agent.knowledge.articles import save_article
    from agent.knowledge.corpora import PASSAGES, PRODUCTS
    from agent.knowledge.embeddings import embed, model_id
    from agent.knowledge.help import search_help
    from agent.knowledge.models import Passage, SearchState
    from agent.knowledge.products import search_products
    from agent.knowledge.words import content_words
    from orders.shops.actor import Actor

    rng, letters, actor = np.random.default_rng(0), random.Random(0), new_visitor("large")
    descriptions = [
        row["description"] for row in read_table(DATA / "product-descriptions.tsv", delimiter="\t")
    ]
    questions = [row["question"] for row in read_table(DATA / "help-questions.tsv", delimiter="\t")]
    vocabulary = list(dict.fromkeys(content_words(" ".join(descriptions + questions))))
    letters.shuffle(vocabulary)
    vocabulary += ["".join(letters.choices("abcdefghiklmnoprstu", k=7)) for _ in range(30_000)]

    # First, because saving an article embeds whatever the shop has by then.
    article = save_article(actor=Actor.system(actor.shop), title="Manual", body="Text")
    article.passages.all().delete()
    columns = (generated_texts(row_count, vocabulary, length, rng) for length in (4, 1, 25))
    add_products(actor.shop, zip(map(str, range(row_count)), *columns, strict=True))
    shared = {"article": article, "shop": actor.shop, "staff_only": False, "updated_at": article.updated_at}
    texts = generated_texts(row_count, vocabulary, 60, rng)
    Passage.objects.bulk_create((Passage(text=text, **shared) for text in texts), batch_size=2000)
    SearchState.objects.filter(shop=actor.shop).update(revision=1)

    for corpus, search, queries in (
        (PRODUCTS, search_products, descriptions),
        (PASSAGES, search_help, questions),
    ):
        # Embedding every row would take minutes. These lie near the queries, so that searches do find rows.
        query_vectors = embed(queries)
        matrix = query_vectors[rng.integers(len(queries), size=row_count)]
        matrix += 0.05 * rng.standard_normal(matrix.shape, np.float32)
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
        shared = {"shop": actor.shop, "revision": 1, "model_id": model_id()}
        sources = zip(corpus.rows(actor).values_list("pk", "updated_at"), matrix, strict=True)
        corpus.vectors.objects.bulk_create(
            (
                corpus.vectors(pk=pk, source_updated_at=at, numbers=v.tobytes(), **shared)
                for (pk, at), v in sources
            ),
            batch_size=2000,
        )
        first = seconds(search, actor, "load the index")
        pairs = [
            (seconds(search, actor, query), seconds(np.matmul, matrix, vector))
            for _ in range(rounds)
            for query, vector in zip(queries, query_vectors, strict=True)
        ]
        ours, bare = (statistics.median(times) for times in zip(*pairs, strict=True))
        slow = statistics.quantiles([pair[0] for pair in pairs], n=20)[-1]
        print(
            f"{search.__name__} over {row_count:,} rows: median {ours * 1000:.1f} ms "
            f"(p95 {slow * 1000:.1f}), "
            f"bare matrix product {bare * 1000:.1f} ms, ratio {ours / bare:.1f}; first search {first:.1f} s"
        )


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=os.environ.get("SAMPLE_DATA"))
    parser.add_argument("--descriptions", type=Path, default=DATA / "product-descriptions.tsv")
    parser.add_argument("--no-synonyms", action="store_true", help="leave out the built-in synonyms")
    parser.add_argument("--rows", type=int, default=100_000, help="0 leaves out the timing")
    parser.add_argument("--rounds", type=int, default=1, help="later rounds find their words cached")
    parser.add_argument("--misses", action="store_true", help="list the cases that went wrong")
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings.throwaway"
    django.setup()
    django.core.management.call_command("migrate", verbosity=0, skip_checks=True)
    if options.no_synonyms:
        importlib.import_module("agent.knowledge.synonyms")._groups().clear()
    if options.data:
        product_accuracy(options.data, options.descriptions, options.misses)
    help_accuracy(options.misses)
    if options.rows:
        speed(options.rows, options.rounds)


if __name__ == "__main__":
    main()
