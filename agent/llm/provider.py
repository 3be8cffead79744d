from typing import TYPE_CHECKING

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

if TYPE_CHECKING:
    from agent.llm.remote import RemoteLlm

_built: dict[tuple[str, str, str], "RemoteLlm"] = {}


def is_configured() -> bool:
    return bool(settings.OPENAI_API_KEY or settings.OPENAI_BASE_URL)


def configured_llm() -> "RemoteLlm | None":
    if not is_configured():
        return None
    choice = (settings.LLM_PROTOCOL, settings.OPENAI_BASE_URL, settings.OPENAI_MODEL)
    if choice not in _built:
        _built[choice] = _build(*choice)
    return _built[choice]


async def close_clients() -> None:
    for llm in list(_built.values()):
        await llm.close()


def _build(protocol: str, base_url: str, model: str) -> "RemoteLlm":
    # Imported here, because the SDK is slow to load and most commands never need it.
    from agent.llm.chat import ChatCompletions
    from agent.llm.responses import Responses

    adapters: dict[str, type[RemoteLlm]] = {"chat": ChatCompletions, "responses": Responses}
    if protocol not in adapters:
        raise ImproperlyConfigured(f"COUNTERSIGN_LLM_PROTOCOL is “{protocol}”; it must be chat or responses.")
    return adapters[protocol](base_url, model)
