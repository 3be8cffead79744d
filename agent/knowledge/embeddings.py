"""The small model that turns text into vectors. It is loaded once per process, on first use."""

import hashlib
import json
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from orders.shops.errors import Refusal

if TYPE_CHECKING:
    from fastembed import TextEmbedding

Vectors = NDArray[np.float32]

WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
REQUIRED_FILES = ("tokenizer.json", "tokenizer_config.json")
POOLING_FILE = "1_Pooling/config.json"
OPTIONAL_FILES = ("config.json", "special_tokens_map.json", POOLING_FILE)

RETRY_AFTER_SECONDS = 60
DOWNLOAD_PATIENCE_SECONDS = 1
MAX_CHARACTERS = 2_000  # About as much as such models read.


class EmbeddingsUnavailable(Refusal):
    status = 503

    def __init__(self, reason: str) -> None:
        super().__init__(
            _(
                "The embedding model “%(model)s” is not available: %(reason)s. To use a local copy, set "
                "COUNTERSIGN_EMBEDDING_MODEL to a folder that holds tokenizer.json, tokenizer_config.json "
                "and onnx/model_quantized.onnx or onnx/model.onnx."
            )
            % {"model": settings.EMBEDDING_MODEL, "reason": reason.rstrip(".")}
        )


def embed(texts: Sequence[str]) -> Vectors:
    """One row of length 1 for each text."""
    model = _loaded_model(patient=False).encoder
    # One at a time: a quantized model's vectors would otherwise depend on their neighbours in the batch.
    rows = model.embed([text[:MAX_CHARACTERS] for text in texts] or [""], batch_size=1)
    return np.array(list(rows), dtype=np.float32)[: len(texts)]


def model_id() -> str:
    """Names the weights themselves, since only vectors from the same weights can be compared."""
    return _loaded_model(patient=False).digest


def wait_for_model() -> None:
    """Return once `embed` works, however long the download takes."""
    _loaded_model(patient=True)


def warm_up() -> None:
    try:
        wait_for_model()
    except EmbeddingsUnavailable as error:
        meanwhile = _("Until then, search goes by words alone and the chat works through its buttons.")
        print(error, meanwhile, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class _Model:
    encoder: "TextEmbedding"
    digest: str


class _Attempt(threading.Thread):
    """One try at loading. It has its own thread so that callers can stop waiting for it."""

    def __init__(self, name: str, cache: Path) -> None:
        super().__init__(name="embedding-model", daemon=True)
        self.model_name, self.cache = name, cache
        self.model: _Model | None = None
        self.download_began_at: float | None = None
        self.failed_at: float | None = None
        self.problem = ""

    def run(self) -> None:
        try:
            folder = _folder_on_disk(self.model_name, self.cache)
            if folder is None:
                self.download_began_at = time.monotonic()
                folder = _download(self.model_name, self.cache)
                self.download_began_at = None
            self.model = _open(folder)
        except Exception as error:  # The hub client, the tokenizer and ONNX share no base class.
            self.problem = str(error).strip().partition("\n")[0][:300] or type(error).__name__
            self.failed_at = time.monotonic()

    @property
    def is_slow(self) -> bool:
        began_at = self.download_began_at
        return began_at is not None and time.monotonic() - began_at > DOWNLOAD_PATIENCE_SECONDS

    @property
    def is_due_again(self) -> bool:
        return self.failed_at is not None and time.monotonic() - self.failed_at > RETRY_AFTER_SECONDS


_attempts: dict[tuple[str, Path], _Attempt] = {}
_lock = threading.Lock()


def _loaded_model(*, patient: bool) -> _Model:
    source = (settings.EMBEDDING_MODEL, settings.MODEL_CACHE)
    with _lock:
        attempt = _attempts.get(source)
        # The very first caller sits out the download. In a server that is `warm_up`, never a chat.
        patient = patient or attempt is None
        if attempt is None or attempt.is_due_again:
            attempt = _attempts[source] = _Attempt(*source)
            attempt.start()
    while attempt.is_alive() and (patient or not attempt.is_slow):
        attempt.join(0.05)
    if attempt.model is None:
        raise EmbeddingsUnavailable(attempt.problem or _("it is still being downloaded"))
    return attempt.model


def _weights_in(folder: Path) -> str | None:
    return next((name for name in WEIGHT_FILES if (folder / name).is_file()), None)


def _folder_on_disk(name: str, cache: Path) -> Path | None:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if folder.is_absolute() or name.startswith("."):
        raise FileNotFoundError(_("there is no such folder"))

    from huggingface_hub import try_to_load_from_cache

    def cached(file: str) -> str | None:
        path = try_to_load_from_cache(name, file, cache_dir=cache)
        return path if isinstance(path, str) else None

    # The weights are fetched last, so a download that was cut short does not pass for a whole one.
    tokenizer = cached(REQUIRED_FILES[0])
    return Path(tokenizer).parent if tokenizer and any(map(cached, WEIGHT_FILES)) else None


def _download(name: str, cache: Path) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    offered = set(list_repo_files(name))
    weights = next((file for file in WEIGHT_FILES if file in offered), None)
    if weights is None:
        raise FileNotFoundError(_("it has no ONNX weights"))
    notice = _("Downloading the embedding model %(model)s into %(folder)s. This happens once.")
    print(notice % {"model": name, "folder": cache}, file=sys.stderr, flush=True)
    files = [*REQUIRED_FILES, *offered.intersection(OPTIONAL_FILES), weights]
    paths = [hf_hub_download(name, file, cache_dir=cache) for file in files]
    return Path(paths[0]).parent


def _open(folder: Path) -> _Model:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    weights = _weights_in(folder)
    if weights is None:
        raise FileNotFoundError(_("it has no ONNX weights"))
    pooling = json.loads((folder / POOLING_FILE).read_bytes()) if (folder / POOLING_FILE).is_file() else {}
    # fastembed takes each name once, and needs no true source or size for a model that is already on disk.
    alias = f"local/{uuid.uuid4().hex}"
    TextEmbedding.add_custom_model(
        model=alias,
        pooling=PoolingType.CLS if pooling.get("pooling_mode_cls_token") else PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=alias),
        dim=1,
        model_file=weights,
    )
    # One thread: texts are short, and the other cores are serving chats.
    encoder = TextEmbedding(alias, cache_dir=str(folder), specific_model_path=str(folder), threads=1)
    with (folder / weights).open("rb") as file:
        return _Model(encoder, hashlib.file_digest(file, "sha256").hexdigest()[:16])
