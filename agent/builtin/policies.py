"""Questions about the shop's policies. The answers are its own articles, word for word."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from django.utils.translation import gettext as _

from agent.builtin import buttons
from agent.builtin.desk import Passage
from agent.builtin.exchange import Answer, Exchange
from agent.builtin.handover import offer_person
from agent.builtin.message import Message
from agent.builtin.wording import paragraphs, plain
from agent.markdown import unwrapped
from orders.shops.text import fold

# Search alone takes "how long do refunds take" for delivery times, and "any offers" for "we do not offer".
TOPIC_WORDS = {
    "delivery": "deliver ship postage courier dispatch collect",
    "payment": "pay card cash invoice instalment installment finance tax vat",
    "offers": "discount coupon voucher promo sale offers deal loyalty reward",
    "returns": "return refund exchange cancel trial damaged",
    "warranty": "warranty guarantee repair genuine",
}
USUAL_QUESTIONS = {
    "delivery": "Where do you deliver, and how long does it take?",
    "payment": "Which payment methods do you accept?",
    "offers": "Do you have discount codes or a sale?",
    "returns": "What is your returns policy?",
    "warranty": "Is there a warranty or guarantee?",
}
SURE = 0.7


def is_about(passage: Passage, topic: str) -> bool:
    words = "|".join(TOPIC_WORDS[topic].split())
    return re.search(rf"\b(?:{words})", fold(f"{passage.title} {passage.text}")) is not None


def best_first(passages: Sequence[Passage], topic: str, question: str) -> list[Passage]:
    """Those on the topic. Returns and refunds mean much the same to search, so their headings decide."""
    keys = [word for word in TOPIC_WORDS[topic].split() if word in question]

    def lacks_key(passage: Passage) -> bool:
        heading = fold(re.split(r": | › ", passage.title)[-1])
        return not any(key in heading for key in keys)

    on_topic = [passage for passage in passages if is_about(passage, topic)]
    return sorted(on_topic, key=lacks_key) if topic == "returns" else on_topic


def policy_answer(exchange: Exchange, message: Message) -> Answer | None:
    question, topic, is_sure = message.tidied, message.guess.topic, message.guess.confidence >= SURE
    if exchange.continues:  # "How much?", after a question about delivery
        topic, is_sure = exchange.memory.topic, True
        question = f"{topic}: {question}"
    passages = exchange.desk.search_help(message.text if message.button else question)
    if topic in TOPIC_WORDS and not passages and message.guess.confidence > 0.5:
        passages = usual_answers(exchange, topic)
        return quoted(passages, is_sure=bool(message.button)) if passages else None
    if topic not in TOPIC_WORDS or not is_sure:
        return quoted(passages, is_sure=is_sure) if passages else None
    if on_topic := best_first(passages, topic, question):
        return quoted(on_topic)
    nearest = usual_answers(exchange, topic) or passages
    return quoted(nearest, is_sure=bool(message.button)) if nearest else None


def usual_answers(exchange: Exchange, topic: str) -> list[Passage]:
    question = USUAL_QUESTIONS[topic]
    return best_first(exchange.desk.search_help(question), topic, question)


def answer_about_policy(exchange: Exchange) -> Answer:
    missing = _("I couldn't find that in the shop's help pages, and I'd rather not guess.")
    return policy_answer(exchange, exchange.message) or offer_person(exchange, missing)


def returns_policy(exchange: Exchange) -> str:
    passages = usual_answers(exchange, "returns")
    return quoted(passages[:1]).text if passages else ""


def link_to(passage: Passage) -> str:
    return f"[{plain(passage.title)}]({quote(passage.url, safe='/:#%?=&[]')})"


def quoted(passages: Sequence[Passage], *, is_sure: bool = True) -> Answer:
    best, *others = passages
    source = _("From %(link)s:") if is_sure else _("The nearest that I could find is in %(link)s:")
    # An article is Markdown already. Whatever it leaves open ends with the quotation.
    excerpt = "\n".join(f"> {line}".rstrip() for line in unwrapped(best.text).splitlines())
    links = dict.fromkeys(link_to(passage) for passage in others if passage.url != best.url)
    also = _("See also: %(links)s") % {"links": ", ".join(links)} if links else ""
    return Answer(paragraphs(source % {"link": link_to(best)}, excerpt, also), [buttons.PERSON])
