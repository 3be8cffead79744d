import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from agent.knowledge import embeddings
from agent.knowledge.embeddings import EmbeddingsUnavailable, embed, model_id, warm_up

pytestmark = pytest.mark.usefixtures("embedding_model")


@pytest.fixture
def model_folder(settings):
    return embeddings._folder_on_disk(settings.EMBEDDING_MODEL, settings.MODEL_CACHE)


def test_vectors_have_length_one_and_depend_only_on_their_own_text():
    texts = ["Where is my parcel?", "", "word " * 10_000]

    together = embed(texts)
    with ThreadPoolExecutor(3) as threads:
        apart = np.vstack(list(threads.map(embed, ([text] for text in texts))))

    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)
    assert np.array_equal(together, apart)
    assert embed([]).shape == (0, together.shape[1])


def test_a_cached_model_and_a_local_folder_need_no_network(settings, monkeypatch, model_folder):
    expected = model_id()
    monkeypatch.setattr(embeddings, "_attempts", {})
    monkeypatch.setattr("socket.getaddrinfo", lambda *args, **kwargs: pytest.fail("It used the network"))
    assert model_id() == expected

    settings.EMBEDDING_MODEL = str(model_folder)

    assert model_id() == expected


def test_a_failed_download_is_explained_remembered_and_tried_again_later(
    model_folder, settings, monkeypatch, tmp_path, capsys
):
    downloads = []

    def download(name, cache):
        downloads.append(name)
        if len(downloads) == 1:
            raise OSError("No route to host")
        return model_folder

    settings.MODEL_CACHE = tmp_path
    monkeypatch.setattr(embeddings, "_download", download)

    warm_up()
    with pytest.raises(EmbeddingsUnavailable, match=r"No route to host.*COUNTERSIGN_EMBEDDING_MODEL"):
        embed(["hello"])
    assert len(downloads) == 1
    assert "No route to host" in capsys.readouterr().err

    monkeypatch.setattr(embeddings, "RETRY_AFTER_SECONDS", 0)
    assert len(embed(["hello"])) == 1


def test_a_chat_does_not_wait_for_a_download(model_folder, settings, monkeypatch, tmp_path):
    began, may_finish = threading.Event(), threading.Event()
    settings.MODEL_CACHE = tmp_path
    monkeypatch.setattr(embeddings, "DOWNLOAD_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(
        embeddings, "_download", lambda *_: began.set() or (may_finish.wait() and model_folder)
    )
    server_start = threading.Thread(target=warm_up, daemon=True)
    server_start.start()
    began.wait()

    with pytest.raises(EmbeddingsUnavailable, match="still being downloaded"):
        embed(["hello"])

    may_finish.set()
    server_start.join()
    assert len(embed(["hello"])) == 1


def test_a_folder_without_weights_is_refused_with_the_reason(settings, tmp_path):
    settings.EMBEDDING_MODEL = str(tmp_path)

    with pytest.raises(EmbeddingsUnavailable, match="no ONNX weights"):
        embed(["hello"])
