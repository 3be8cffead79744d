import asyncio
import textwrap
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from agent.evaluation.files import SHIPPED, Scenario, load_scenarios
from agent.evaluation.trial import Outcome, play
from agent.knowledge import embeddings
from agent.llm import provider
from orders.shops.commands import Command as BaseCommand
from orders.shops.errors import Refusal


class Command(BaseCommand):
    help = "Play scenarios against the configured model, each on a throwaway shop, and print the pass rate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="*", type=Path, help="scenario files or folders; default: the shipped ones"
        )
        parser.add_argument(
            "--only", default="", metavar="TEXT", help="only scenarios with this in their name"
        )
        parser.add_argument("--repeat", type=int, default=1, metavar="N", help="play each scenario N times")
        parser.add_argument("--transcripts", action="store_true", help="print those that passed as well")
        parser.add_argument(
            "--fail-under", type=float, default=0, metavar="PERCENT", help="exit with 1 below this pass rate"
        )

    def prepare_database(self) -> None:
        if not getattr(settings, "THROWAWAY", False):
            raise CommandError("This makes shops and refunds, so it runs only on its own temporary data.")
        super().prepare_database()

    def handle(self, *args: Any, **options: Any) -> None:
        if options["repeat"] < 1:
            raise CommandError("--repeat must be at least 1.")
        chosen = [
            s
            for s in load_scenarios(options["paths"] or [SHIPPED])
            if options["only"].lower() in s.name.lower()
        ]
        scenarios = [s for s in chosen if provider.is_configured() or s.speaker != "staff"] * options[
            "repeat"
        ]
        if not scenarios:
            raise CommandError(
                "There is nothing to play. Staff scenarios need a language model."
                if chosen
                else "No scenario has that name."
            )
        embeddings.warm_up()
        self.stdout.write(
            f"Model: {settings.OPENAI_MODEL if provider.is_configured() else 'the built-in assistant'}\n"
        )
        with asyncio.Runner() as runner:
            outcomes = [self.play(scenario, runner) for scenario in scenarios]
            if llm := provider.configured_llm():
                runner.run(llm.close())

        for outcome in outcomes:
            if outcome.problems or options["transcripts"]:
                self.stdout.write(f"\n{outcome.name}")
                self.stdout.write(textwrap.indent("\n".join(outcome.transcript), "    "))
                for problem in outcome.problems:
                    self.stdout.write(self.style.ERROR(f"  ! {problem}"))
        passed = sum(not outcome.problems for outcome in outcomes)
        self.stdout.write(f"\nPassed: {passed} of {len(outcomes)} ({passed / len(outcomes):.1%})")
        if skipped := len(chosen) - len(scenarios) // options["repeat"]:
            self.stdout.write(f"Skipped: {skipped} for staff, which need a language model")
        self.stdout.write(f"Model calls: {sum(outcome.model_calls for outcome in outcomes):,}")
        tokens_in, tokens_out = sum(o.input_tokens for o in outcomes), sum(o.output_tokens for o in outcomes)
        self.stdout.write(f"Tokens: {tokens_in:,} in, {tokens_out:,} out")
        self.stdout.write(f"Time in turns: {sum(outcome.seconds for outcome in outcomes):.1f} s")
        if 100 * passed < options["fail_under"] * len(outcomes):
            raise CommandError(f"The pass rate is below {options['fail_under']:g}%.")

    def play(self, scenario: Scenario, runner: asyncio.Runner) -> Outcome:
        try:
            outcome = play(scenario, runner)
        except Refusal as refusal:
            outcome = Outcome(scenario.name, [f"It could not be played: {refusal}"])
        verdict = self.style.ERROR("FAIL") if outcome.problems else self.style.SUCCESS("pass")
        self.stdout.write(f"{verdict}  {scenario.name}")
        return outcome
