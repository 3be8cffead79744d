import json
from pathlib import Path

import numpy as np
import pytest

from agent.builtin import classifier
from agent.builtin.examples import load_examples
from agent.builtin.intents import classify

OWN_MESSAGES = Path(__file__).parents[2] / "benchmarks/data/shop-messages.jsonl"


def share_routed_rightly(file):
    messages = [json.loads(line) for line in file.read_text().splitlines()]
    return sum(classify(message["text"]).intent == message["intent"] for message in messages) / len(messages)


def test_messages_in_the_style_of_real_shops_are_routed(embedding_model):
    assert share_routed_rightly(OWN_MESSAGES) >= 0.85


def test_public_messages_are_routed(embedding_model, sample_data):
    assert share_routed_rightly(sample_data / "customer-messages.jsonl") >= 0.8


def test_spelling_alone_routes_most_messages(no_embeddings):
    assert share_routed_rightly(OWN_MESSAGES) >= 0.7


def test_the_held_out_messages_are_not_among_the_examples():
    held_out = {json.loads(line)["text"].lower() for line in OWN_MESSAGES.read_text().splitlines()}

    assert not held_out & {text.lower() for text, _topic in load_examples()}


@pytest.mark.parametrize("damage", [b"", b"\x93NUMPY broken"])
def test_weights_are_stored_and_a_damaged_file_is_replaced(tmp_path, monkeypatch, damage):
    examples = (("where is it", "order_status.tracking"), ("hello", "other.greeting"))
    monkeypatch.setattr(classifier, "load_examples", lambda: examples)
    load = classifier._stored_or_trained.__wrapped__
    first = load("", tmp_path)
    [file] = tmp_path.iterdir()
    file.write_bytes(damage)

    assert np.array_equal(load("", tmp_path).weights, first.weights)
    assert np.array_equal(np.load(file), first.weights)
