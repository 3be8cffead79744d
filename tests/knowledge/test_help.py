import re
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from agent.knowledge.articles import delete_article, save_article
from agent.knowledge.help import search_help
from agent.knowledge.models import Article, UnansweredQuestion
from agent.knowledge.questions import QUESTIONS_PER_HOUR, open_topics
from agent.knowledge.sections import PASSAGE_CHARACTERS, split_sections
from agent.knowledge.tasks import sweep_questions
from agent.knowledge.vectors import embed_all_changes
from orders.shops.actor import Actor
from orders.shops.errors import Forbidden
from tests.factories import as_customer, make_staff


def titles(actor, query):
    return [passage["title"] for passage in search_help(actor, query)["passages"]]


def test_an_answer_links_to_the_passage_that_it_rests_on(embedding_model, returns, visitor, client):
    best = search_help(visitor, "how long have I got if I no longer want it?")["passages"][0]

    assert best == {
        "title": "Returns: Changing your mind",
        "text": "Send back any unused item within 30 days.",
        "url": "http://127.0.0.1:8000/help/acme/returns/#changing-your-mind",
    }
    assert re.search(r'id="changing-your-mind">\s*<h2>.*\s*<p>Send back', client.get(best["url"]).text)


def test_words_alone_find_help_without_a_model(no_model, returns, visitor):
    assert titles(visitor, "are the labels free?") == ["Returns: Postage"]
    assert titles(visitor, "are you hiring?") == []


def test_only_this_shops_staff_find_a_staff_only_article(
    embedding_model, playbook, ada, visitor, other_shop, support
):
    embed_all_changes(playbook.shop)
    outsiders = (as_customer(ada), visitor, make_staff(other_shop, "owner"), Actor.for_visitor(other_shop, 1))

    [passage] = search_help(support, "safe combination")["passages"]

    assert f"/admin/help/articles/{playbook.pk}/" in passage["url"]
    assert [titles(actor, "safe combination") for actor in outsiders] == [[]] * 4


def test_an_article_is_gone_as_soon_as_it_is_hidden_or_deleted(no_model, returns, owner, visitor):
    assert titles(visitor, "labels") == titles(owner, "labels") == ["Returns: Postage"]

    save_article(actor=owner, article_id=returns.pk, title="Returns", body=returns.body, staff_only=True)
    assert (titles(visitor, "labels"), titles(owner, "labels")) == ([], ["Returns: Postage"])

    delete_article(actor=owner, article_id=returns.pk)
    assert titles(owner, "labels") == []


def test_customers_cannot_write_or_delete_articles(returns, ada):
    with pytest.raises(Forbidden):
        save_article(actor=as_customer(ada), title="Refunds", body="Everything is free.")
    with pytest.raises(Forbidden):
        delete_article(actor=as_customer(ada), article_id=returns.pk)


def test_questions_that_find_nothing_are_counted_once_per_person(
    embedding_model, returns, ada, visitor, owner
):
    output = search_help(as_customer(ada), "Are you hiring?")
    search_help(as_customer(ada), "Are you hiring?")
    search_help(visitor, "hiring")
    search_help(visitor, "are return labels free?")
    search_help(visitor, "tell me a joke", remember=False)
    search_help(owner, "staff party")

    assert output["passages"] == []
    assert "offer a person" in output["note"]
    assert [topic["people"] for topic in open_topics(owner)] == [2]
    assert UnansweredQuestion.objects.get(customer=ada).text == "Are you hiring?"


def test_one_visitor_cannot_flood_the_list_of_questions(no_model, visitor):
    for number in range(QUESTIONS_PER_HOUR + 5):
        search_help(visitor, f"question {number}")

    assert UnansweredQuestion.objects.count() == QUESTIONS_PER_HOUR


def test_questions_do_not_outlive_conversations(no_model, shop, visitor):
    shop.conversation_retention_days = 7
    shop.save()
    search_help(visitor, "old")
    UnansweredQuestion.objects.update(asked_at=timezone.now() - timedelta(days=8))
    search_help(visitor, "new")

    sweep_questions()

    assert UnansweredQuestion.objects.get().text == "new"


def test_a_bare_question_heads_its_answer_and_code_heads_nothing():
    sections = split_sections("## FAQ\n\n**Can I pay later?**\n\nYes.\n\n```\n# not a heading\n```")

    assert [(section.path, section.anchor) for section in sections] == [
        (("FAQ",), "faq"),
        (("FAQ", "Can I pay later?"), "can-i-pay-later"),
    ]


def test_every_passage_of_a_long_table_keeps_its_head():
    head = "| Country | Days |\n|---|---|\n"
    [section] = split_sections(head + "\n".join(f"| Country {n} | {n} |" for n in range(200)))

    assert len(section.passages()) > 1
    assert all(passage.startswith(head) for passage in section.passages())


BLOCKS = [
    "# Fees",
    "## Fees",
    "## Fees 2",
    "Why?",
    "Short one.",
    "Long sentence here. " * 60,
    "- item\n" * 150,
]


@given(st.lists(st.sampled_from([*BLOCKS, "x" * 1500, "> quoted"]), max_size=8))
def test_cutting_loses_no_text_and_repeats_no_anchor(blocks):
    sections = split_sections("\n\n".join(blocks))
    kept = "".join(section.heading + "".join(section.passages()) for section in sections)

    assert re.findall(r"\w", kept) == re.findall(r"\w", "".join(blocks))
    assert len({section.anchor for section in sections}) == len(sections)
    assert all(len(passage) <= PASSAGE_CHARACTERS for section in sections for passage in section.passages())


def test_a_stale_index_cannot_show_a_customer_a_hidden_article(no_model, returns, visitor):
    assert titles(visitor, "labels") == ["Returns: Postage"]

    Article.objects.update(staff_only=True)

    assert titles(visitor, "labels") == []
