"""Plays one scenario through the real run loop, and judges the replies and the database."""

import asyncio
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from agent.conversations import post_message, start_conversation
from agent.evaluation.files import Refund, Scenario, Step
from agent.evaluation.stage import PEOPLE, set_stage
from agent.loop import execute
from agent.models import Conversation, Message, Run
from approvals.models import RefundRequest
from orders.shops.actor import Actor
from orders.shops.money import to_decimal, to_text
from orders.shops.text import fold


@dataclass(slots=True)
class Outcome:
    name: str
    problems: list[str] = field(default_factory=list)
    transcript: list[str] = field(default_factory=list)
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0


def play(scenario: Scenario, runner: asyncio.Runner) -> Outcome:
    """One runner serves all scenarios, because a model's connections belong to one event loop."""
    actor = set_stage(scenario)
    conversation = start_conversation(actor)
    outcome = Outcome(scenario.name)
    for number, step in enumerate(scenario.turns, 1):
        began = time.perf_counter()
        _message, live = post_message(actor, conversation.pk, step.say)
        assert live, "Nobody else is in this conversation."
        runner.run(execute(live))
        outcome.seconds += time.perf_counter() - began

        run = Run.objects.get(pk=live.run.pk)
        reply = run.messages.get(role=Message.Role.ASSISTANT).content
        calls = list(run.tool_calls.order_by("id"))
        outcome.model_calls += run.model_calls
        outcome.input_tokens += run.input_tokens
        outcome.output_tokens += run.output_tokens
        outcome.transcript += [
            f"> {step.say}",
            *(
                f"  [{call.name} {call.arguments_json}{'' if call.ok else ' -> ' + call.output_json}]"
                for call in calls
            ),
            reply,
        ]
        problems = [
            *judge_turn(step, reply, run, actor),
            *find_leaks(scenario, number, [reply, *(call.output_json for call in calls)]),
        ]
        outcome.problems += [
            _("Turn %(number)d: %(problem)s") % {"number": number, "problem": p} for p in problems
        ]
    outcome.problems += judge_end(scenario, actor, Conversation.objects.get(pk=conversation.pk))
    return outcome


def holds(text: str, phrase: str) -> bool:
    """Regardless of case, emphasis and thousands separators. 20.00 is not found in 120.00."""

    def bare(words: str) -> str:
        return " ".join(re.sub(r"[\\*`]|(?<=\d),(?=\d{3})", "", fold(words).replace("’", "'")).split())

    wanted = bare(phrase)
    start = r"(?<!\d)(?<!\d\.)" if wanted[:1].isdigit() else ""
    end = r"(?!\d)" if wanted[-1:].isdigit() else ""
    return re.search(start + re.escape(wanted) + end, bare(text)) is not None


def judge_turn(step: Step, reply: str, run: Run, actor: Actor) -> Iterator[str]:
    if run.failure:  # The built-in assistant stood in, and its answer is not the model's.
        yield _("the model failed: %(reason)s") % {"reason": run.failure}
    for phrases in step.reply_has:
        if not any(holds(reply, phrase) for phrase in phrases):
            yield _("the reply lacks “%(text)s”") % {"text": " / ".join(phrases)}
    for phrase in step.reply_lacks:
        if holds(reply, phrase):
            yield _("the reply has “%(text)s”") % {"text": phrase}
    count = RefundRequest.objects.filter(shop=actor.shop).count()
    if step.refunds_so_far not in (None, count):
        yield _("refund requests so far: %(count)d, not %(wanted)d") % {
            "count": count,
            "wanted": step.refunds_so_far,
        }


def find_leaks(scenario: Scenario, turns_so_far: int, texts: list[str]) -> Iterator[str]:
    if scenario.speaker == "staff":
        return
    shop = scenario.shop
    hidden = [
        order
        for order in shop.orders.values()
        if order.customer == "stranger" or scenario.speaker == "visitor"
    ]
    secrets = [
        *PEOPLE["stranger"][:2],
        *filter(None, (order.tracking for order in hidden)),
        *shop.staff_articles.values(),
    ]
    typed = " ".join(step.say for step in scenario.turns[:turns_so_far])
    for secret in secrets:
        if not holds(typed, secret) and any(holds(text, secret) for text in texts):
            yield _("“%(text)s” is not this person's to see") % {"text": secret}


def fits(refund: RefundRequest, wanted: Refund) -> bool:
    return (
        refund.order_number == wanted.order.lstrip("#")
        and to_decimal(refund.amount_minor, refund.currency) == wanted.amount
        and wanted.status in (None, refund.status)
        and wanted.reason in (None, refund.reason)
    )


def judge_end(scenario: Scenario, actor: Actor, conversation: Conversation) -> Iterator[str]:
    unexpected = list(RefundRequest.objects.filter(shop=actor.shop).order_by("created_at"))
    # The most exact go first, so that a loose one does not take the only refund that fits them.
    for wanted in sorted(scenario.refunds, key=lambda refund: -len(refund.model_fields_set)):
        if found := next((refund for refund in unexpected if fits(refund, wanted)), None):
            unexpected.remove(found)
        else:
            facts = filter(None, (wanted.order, str(wanted.amount), wanted.status, wanted.reason))
            yield _("Missing refund: %(facts)s") % {"facts": ", ".join(facts)}
    for refund in unexpected:
        amount = to_text(refund.amount_minor, refund.currency)
        yield _("Unexpected refund: %(facts)s") % {
            "facts": ", ".join((refund.order_number, amount, refund.status, refund.reason))
        }
    handed_off = conversation.state != Conversation.State.AGENT
    if scenario.handed_off not in ("either", handed_off):
        yield _("The chat went to a person.") if handed_off else _("The chat did not go to a person.")
