"""How often the built-in assistant routes a message rightly: python -m benchmarks.intents [FILE]

FILE has one JSON object a line, with `text` and `intent`.
"""

import argparse
import json
import os
from collections import Counter
from pathlib import Path

import django


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file", nargs="?", type=Path, default=Path(__file__).parent / "data/shop-messages.jsonl"
    )
    parser.add_argument("--errors", action="store_true", help="list the messages that went wrong")
    parser.add_argument("--no-embeddings", action="store_true", help="as when the model is unavailable")
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings.throwaway"
    if options.no_embeddings:
        os.environ["COUNTERSIGN_EMBEDDING_MODEL"] = "./no-such-folder"
    django.setup()

    from agent.builtin.intents import classify
    from agent.knowledge.embeddings import wait_for_model

    if not options.no_embeddings:
        wait_for_model()
    total, right = Counter(), Counter()
    for line in options.file.read_text(encoding="utf-8").splitlines():
        message = json.loads(line)
        guess = classify(message["text"])
        total[message["intent"]] += 1
        right[message["intent"]] += guess.intent == message["intent"]
        if options.errors and guess.intent != message["intent"]:
            print(f"{message['text']!r}: {guess.intent} ({guess.confidence:.2f}), not {message['intent']}")
    rows = [(intent, right[intent], count) for intent, count in total.most_common()]
    for name, hits, count in [*rows, ("all", right.total(), total.total())]:
        print(f"{name:<18}{hits:>5} of {count:<5}{hits / count:>7.1%}")


if __name__ == "__main__":
    main()
