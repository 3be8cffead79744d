"""A softmax regression on a message's embedding and its spelling, trained on the files in examples/.

The embedding carries meaning. Character n-grams carry what it loses: typos, abbreviations and fragments.
"""

import hashlib
import os
import random
import re
import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from agent.builtin.examples import load_examples
from agent.builtin.spelling import tidy
from agent.knowledge.embeddings import EmbeddingsUnavailable, embed, model_id

Matrix = NDArray[np.float32]

BUCKETS = 2048
SPELLING_WEIGHT = 0.6
PENALTY = 2e-5
STEPS = 250
OPENINGS = ("hi", "hello,", "please", "hey", "can you tell me", "i want to know", "sir", "excuse me,", "ok")
CLOSINGS = ("please", "pls", "?", "thanks", "asap", "can you help", "!!")

_training = threading.Lock()


@dataclass(frozen=True, slots=True)
class Classifier:
    topics: list[str]
    weights: Matrix
    uses_embeddings: bool

    def probabilities(self, text: str) -> dict[str, float]:
        row = softmax(features([text], self.uses_embeddings) @ self.weights)[0]
        return dict(zip(self.topics, row.tolist(), strict=True))


def trained_classifier() -> Classifier:
    """Without the embedding model, spelling alone does a rougher job."""
    try:
        embedding_model = model_id()
    except EmbeddingsUnavailable:
        embedding_model = ""
    with _training:
        return _stored_or_trained(embedding_model, settings.MODEL_CACHE)


@cache
def _stored_or_trained(embedding_model: str, folder: Path) -> Classifier:
    examples = load_examples()
    topics = sorted({topic for _text, topic in examples})
    here = Path(__file__)
    recipe = repr((embedding_model, examples, here.read_text(), here.with_name("spelling.py").read_text()))
    file = folder / f"intents-{hashlib.sha256(recipe.encode()).hexdigest()[:20]}.npy"
    try:
        weights = np.load(file)
    except (OSError, ValueError, EOFError):
        weights = train(examples, topics, uses_embeddings=bool(embedding_model))
        with suppress(OSError):  # A read-only cache only costs the training time at each start.
            folder.mkdir(parents=True, exist_ok=True)
            partial = file.with_suffix(f".{os.getpid()}.npy")
            np.save(partial, weights)
            partial.replace(file)
    return Classifier(topics, weights, bool(embedding_model))


def train(examples: Sequence[tuple[str, str]], topics: list[str], *, uses_embeddings: bool) -> Matrix:
    chance = random.Random(0)
    rows = [*examples, *((roughened(text, chance), topic) for text, topic in examples)]
    inputs = features([text for text, _topic in rows], uses_embeddings)
    targets = np.eye(len(topics), dtype=np.float32)[[topics.index(topic) for _text, topic in rows]]
    weights = np.zeros((inputs.shape[1], len(topics)), dtype=np.float32)
    velocity = np.zeros_like(weights)
    for _step in range(STEPS):  # Nesterov's gradient descent
        ahead = weights + 0.95 * velocity
        gradient = inputs.T @ (softmax(inputs @ ahead) - targets) / len(rows) + PENALTY * ahead
        velocity = 0.95 * velocity - 12 * gradient
        weights += velocity
    return weights


def roughened(text: str, chance: random.Random) -> str:
    """The same message as someone else might type it, so that politeness and slips do not count."""
    words = text.split()
    index = chance.randrange(len(words))
    if len(word := words[index]) > 4 and chance.random() < 0.5:
        cut = chance.randrange(1, len(word) - 1)
        words[index] = word[:cut] + chance.choice(["", word[cut] * 2]) + word[cut + 1 :]
    if len(words) > 1 and chance.random() < 0.6:
        words.insert(0, chance.choice(OPENINGS))
    if chance.random() < 0.4:
        words.append(chance.choice(CLOSINGS[: None if len(words) > 1 else 3]))
    return " ".join(words)


def features(texts: Sequence[str], uses_embeddings: bool) -> Matrix:
    tidied = [tidy(text) for text in texts]
    spelling = np.stack([spelling_vector(text) for text in tidied])
    parts = [embed(tidied), SPELLING_WEIGHT * spelling] if uses_embeddings else [spelling]
    return np.hstack([*parts, np.full((len(texts), 1), 0.3)], dtype=np.float32)


def spelling_vector(text: str) -> Matrix:
    words = re.findall(r"\w+", re.sub(r"\d", "0", text.replace("'", "")))
    grams = [*words, *map(" ".join, pairwise(words))]
    grams += [f"<{word}>"[start : start + 4] for word in words for start in range(len(word) - 1)]
    vector = np.zeros(BUCKETS, dtype=np.float32)
    for gram in set(grams):
        digest = zlib.crc32(gram.encode())
        vector[digest % BUCKETS] += 1 if digest >> 31 else -1
    return vector / np.float32(max(float(np.linalg.norm(vector)), 1))


def softmax(scores: Matrix) -> Matrix:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True), dtype=np.float32)
