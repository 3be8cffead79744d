"""The wire protocol against a real llama.cpp server. The model is tiny, so this says nothing of quality.

pip install -e ".[llama]", put llama-server on PATH, then: pytest -m opt_in tests/llama
"""

import shutil
import urllib.request
from pathlib import Path

import pytest

from agent.models import Run
from tests.factories import as_customer, make_order, token_for
from tests.installation import Installation
from tests.live import Chat
from tests.services import free_port, lacking, wait_until

pytestmark = pytest.mark.opt_in


@pytest.fixture
def llama_cpp(tmp_path, settings):
    from tests.llama.convert import write_gguf

    program, port = shutil.which("llama-server") or lacking("llama-server is not on PATH"), free_port()
    write_gguf(tmp_path / "model.gguf")
    template = Path(__file__).with_name("tools.jinja")
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--temp",
        "0",
        "-c",
        "4096",
        "-n",
        "100",
        "-t",
        "2",
    ]
    with Installation(tmp_path) as machine:
        machine.start(
            [program, "-m", tmp_path / "model.gguf", "--jinja", "--chat-template-file", template, *options]
        )
        wait_until(lambda: urllib.request.urlopen(f"http://127.0.0.1:{port}/health"), what="llama.cpp")
        settings.OPENAI_BASE_URL = f"http://127.0.0.1:{port}/v1"
        settings.LLM_PROTOCOL, settings.LLM_REASONING_EFFORT = "chat", ""
        yield


def test_llama_cpp_completes_a_streamed_turn_with_a_tool_call(llama_cpp, live, ada):
    make_order(ada, "1042", status="shipped")

    with Chat(live, token_for(as_customer(ada))).streaming("Where is my order 1042?") as stream:
        *events, done = stream

    assert done["tool_calls"] == [{"name": "get_order", "arguments": {"order_number": "1042"}, "ok": True}]
    assert "".join(event["text"] for event in events if event["type"] == "delta") == done["reply"] != ""
    run = Run.objects.get()
    assert (run.failure, run.model_calls, done["message"]["built_in"]) == ("", 2, False)
    assert run.input_tokens > 0
