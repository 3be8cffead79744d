import pytest

from agent.knowledge.products import MAX_PRODUCTS, search_products
from orders.models import Product
from orders.shops.actor import Actor
from orders.shops.errors import Invalid
from tests.factories import as_customer, make_order, make_product

FOLD, SONY, BOSE = "Samsung Galaxy Z Fold 5", "Sony WH-1000XM5", "Bose QuietComfort 45"
CATALOGUE = [
    (FOLD, "Electronics", "Foldable smartphone with a 7.6-inch flexible display that opens like a book."),
    ("Flexible Screen Protector", "Accessories", "Thin flexible film that protects your phone screen."),
    ("Google Pixel 8", "Electronics", "Android phone with a 6.2-inch screen."),
    ("Leather Phone Case", "Accessories", "Slim leather case for phones."),
    (SONY, "Headphones", "Wireless noise-cancelling over-ear headphones with 30 hours of battery."),
    (BOSE, "Headphones", "Bluetooth over-ear headphones with noise cancellation."),
    ("Wired Earphones", "Headphones", "In-ear headphones with a 3.5 mm cable."),
    ("Wireless Mouse", "Electronics", "Compact wireless mouse with silent buttons."),
    ("Trail Tent", "Outdoors", "Two-person tent that pitches in five minutes."),
    ("Tent Pegs", "Outdoors", "Ten aluminium pegs for any tent."),
    ("Crème Brûlée Torch", "Kitchen", "Refillable blowtorch."),
    ("Cotton T-Shirt", "Clothing", ""),
    ("Dotted Notebook", "Stationery", ""),
]


@pytest.fixture
def catalogue(shop):
    return {
        name: make_product(shop, name, category=category, description=description)
        for name, category, description in CATALOGUE
    }


def names(actor, query):
    return [product["product_name"] for product in search_products(actor, query)["products"]]


def close_names(actor, query):
    return {
        found["product_name"] for found in search_products(actor, query)["products"] if found["close_match"]
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Show me orders for that flexible screen phone", {FOLD}),
        ("the wireless headphones", {SONY, BOSE}),
        ("wired headphones", {"Wired Earphones"}),
        ("screen protector", {"Flexible Screen Protector"}),
        ("case for my phone", {"Leather Phone Case"}),
        ("tent", {"Trail Tent"}),
        ("sony headphones", {SONY}),
        ("wh1000xm5", {SONY}),
    ],
)
def test_close_matches_tell_one_answer_from_several(embedding_model, catalogue, visitor, query, expected):
    assert close_names(visitor, query) == expected


def test_a_product_is_found_by_meaning_when_its_description_is_terse(embedding_model, catalogue, visitor):
    Product.objects.filter(name=FOLD).update(description="A foldable smartphone.")

    assert names(visitor, "that flexible screen phone")[0] == FOLD
    assert names(visitor, "shelter for camping")[0] == "Trail Tent"


@pytest.mark.parametrize("query", ["life insurance", "fresh salmon", "?!", "show me that", "\x00\ud800"])
def test_nothing_is_found_below_the_floor(embedding_model, catalogue, visitor, query):
    output = search_products(visitor, query)

    assert output["products"] == []
    assert "No product" in output["note"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("CREME BRULEE", "Crème Brûlée Torch"),
        ("tents", "Trail Tent"),
        ("samsnug galaxy", FOLD),
        ("tshirt", "Cotton T-Shirt"),
        ("note book", "Dotted Notebook"),
        ("cordless mouse", "Wireless Mouse"),
        ("stationery", "Dotted Notebook"),
        ("flexible screen phone", FOLD),
    ],
)
def test_words_alone_find_products_without_a_model(no_model, catalogue, visitor, query, expected):
    assert names(visitor, query)[0] == expected


def test_words_are_found_in_the_shops_language_and_in_unspaced_scripts(no_model, shop, visitor):
    shop.language = "de"
    make_product(shop, "Rote Lampen")
    make_product(shop, "无线蓝牙耳机")

    assert names(visitor, "Lampe") == ["Rote Lampen"]
    assert names(visitor, "耳机") == ["无线蓝牙耳机"]


def test_a_product_id_finds_exactly_that_product(no_model, catalogue, shop, visitor):
    make_product(shop, "Oak Tray", code="TR-77", category="Kitchen", description="Solid oak. " * 40)

    [found] = search_products(visitor, "tr-77")["products"]

    assert len(found.pop("description")) <= 201
    assert found == {
        "product_id": "TR-77",
        "product_name": "Oak Tray",
        "category": "Kitchen",
        "bought": False,
        "close_match": True,
    }


def test_only_the_customers_own_purchases_are_marked(no_model, catalogue, ada, bob, visitor, owner):
    make_order(ada, "1", lines=[(catalogue[SONY], 1, 100)])
    make_order(bob, "2", lines=[(catalogue[BOSE], 1, 100)])

    def bought(actor):
        return [p["product_name"] for p in search_products(actor, "headphones")["products"] if p["bought"]]

    assert [bought(actor) for actor in (as_customer(ada), as_customer(bob), visitor, owner)] == [
        [SONY],
        [BOSE],
        [],
        [],
    ]


def test_a_purchase_is_listed_however_many_products_fit(no_model, shop, ada):
    for size in range(60):
        make_product(shop, f"Mug {size}")
    make_order(ada, "1", lines=[("Large blue glazed stoneware mug", 1, 100)])

    output = search_products(as_customer(ada), "mug")

    assert len(output["products"]) == MAX_PRODUCTS
    assert [p["product_name"] for p in output["products"] if p["bought"]] == [
        "Large blue glazed stoneware mug"
    ]
    assert "More products" in output["note"]


def test_search_stays_within_the_shop(embedding_model, catalogue, visitor, other_shop):
    make_product(other_shop, "Rival Tent")

    assert "Rival Tent" not in names(visitor, "rival tent")
    assert names(Actor.for_visitor(other_shop, 1), "tent") == ["Rival Tent"]
    assert names(Actor.for_visitor(other_shop, 1), catalogue[SONY].code) == []


@pytest.mark.parametrize(
    ("query", "problem"), [(" \n", "empty"), ("tent " * 3000, "too long")], ids=["empty", "long"]
)
def test_an_unusable_query_is_refused(visitor, query, problem):
    with pytest.raises(Invalid, match=problem):
        search_products(visitor, query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("sign", "Painted Doorsign"),
        ("door", "Painted Doorsign"),
        ("piggy bank", "Ceramic Money Box"),
        ("metal heart", "Zinc Heart"),
        ("brown clock", "Chocolate Clock"),
    ],
)
def test_compounds_and_other_names_count_as_the_word(no_model, shop, visitor, query, expected):
    for name in ("Glass Heart", "Green Clock", "New Design", "Painted Doorsign", "Ceramic Money Box"):
        make_product(shop, name)
    make_product(shop, "Zinc Heart")
    make_product(shop, "Chocolate Clock")

    assert names(visitor, query)[0] == expected


@pytest.mark.parametrize("query", ["wired", "sleeves", "sugar"])
def test_a_word_for_lacking_something_is_no_compound_of_it(no_model, shop, visitor, query):
    for name in ("Wireless Mouse", "Sleeveless Dress", "Sugarfree Gum"):
        make_product(shop, name)

    assert names(visitor, query) == []


def test_a_broader_word_does_not_stand_for_a_narrower_one(no_model, shop, visitor):
    make_product(shop, "Brown Belt")

    assert names(visitor, "chocolate") == []


def test_each_word_of_a_query_may_have_its_own_other_name(embedding_model, shop, visitor):
    for name in ("Toadstool Candle", "Mushroom Soup", "Oak Cruet", "Cocktail Shaker", "Toadstool Cruet"):
        make_product(shop, name)

    assert names(visitor, "mushroom shakers")[0] == "Toadstool Cruet"


def test_sizes_of_one_product_do_not_crowd_out_another(embedding_model, shop, visitor):
    for size in range(5, 13):
        make_product(shop, f"Sneakers ({size})", category="Sneakers")
    make_product(shop, "Running Shoes (9)", category="Running Shoes")

    assert "Running Shoes (9)" in names(visitor, "trainers for jogging")[:2]
