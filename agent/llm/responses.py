"""OpenAI's Responses protocol, with nothing stored at the provider."""

from collections.abc import Callable, Iterator

from django.conf import settings

from agent.llm.base import Item, LlmFailure, Reply, Turn
from agent.llm.remote import (
    RETRY_SECONDS,
    Json,
    Reading,
    RemoteLlm,
    new_call,
    replayable_arguments,
    stream_failure,
    token_count,
)
from agent.prompts import system_prompt


class Responses(RemoteLlm):
    path = "/responses"

    def request(self, turn: Turn) -> Json:
        body = {
            "model": self.model,
            "stream": True,
            "store": False,
            "instructions": system_prompt(turn.actor),
            "input": [part for item in (*turn.earlier, *turn.current) for part in self.parts(item)],
            "tools": [{"type": "function", **tool.definition} for tool in turn.tools],
        }
        if settings.LLM_REASONING_EFFORT:
            body["reasoning"] = {"effort": settings.LLM_REASONING_EFFORT}
            body["include"] = ["reasoning.encrypted_content"]
        return body

    def parts(self, item: Item) -> Iterator[Json]:
        if item["role"] == "tool":
            yield {"type": "function_call_output", "call_id": item["call_id"], "output": item["content"]}
        elif item["role"] != "assistant":
            yield {"role": "user", "content": item["content"]}
        else:
            calls = [
                {"type": "function_call", "call_id": call["id"], "name": call["name"]}
                | {"arguments": replayable_arguments(call)}
                for call in item.get("calls", ())
            ]
            text = [{"role": "assistant", "content": item["content"]}] if item["content"] else []
            # Its own output goes back whole and in order, with the call ids that we settled on.
            for part in self.own_extras(item).get("output") or (*text, *calls):
                yield {**part, **calls.pop(0)} if part.get("type") == "function_call" else part

    async def exchange(self, body: Json, on_text: Callable[[str], None]) -> Reply:
        try:
            return await super().exchange(body, on_text)
        except LlmFailure as failure:
            if "invalid_encrypted_content" not in str(failure):
                raise
        # An item's id ties it to the reasoning that came before it, so the ids go too.
        parts = [part for part in body["input"] if part.get("type") != "reasoning"]
        parts = [{name: value for name, value in part.items() if name != "id"} for part in parts]
        return await super().exchange({**body, "input": parts}, on_text)

    def reading(self) -> Reading:
        return ResponsesReading()


class ResponsesReading(Reading):
    def __init__(self) -> None:
        self.output: list[Json] = []
        self.completed: Json | None = None

    def add(self, event: Json) -> str:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                return str(event["delta"])
            case "response.output_item.done":  # The `added` copy can be partial.
                self.output.append(event["item"])
            case "response.completed":
                self.completed = event["response"]
            case "response.incomplete":
                raise LlmFailure(
                    f"The reply was stopped early ({event['response'].get('incomplete_details')})."
                )
            case "response.failed":
                raise stream_failure(event["response"].get("error"))
            case "error" | None:
                raise stream_failure(event.get("error") or event)
        return ""

    def reply(self) -> Reply:
        if self.completed is None:
            raise LlmFailure("The stream ended before the reply did.", retry_after=RETRY_SECONDS)
        output = self.output or self.completed.get("output") or []
        usage = self.completed.get("usage") or {}
        texts = (
            "".join(piece.get("text") or piece.get("refusal") or "" for piece in part["content"])
            for part in output
            if part["type"] == "message"
        )
        return Reply(
            "\n\n".join(texts),
            [
                new_call(part.get("call_id"), part.get("name"), part.get("arguments"))
                for part in output
                if part["type"] == "function_call"
            ],
            {"output": output},
            input_tokens=token_count(usage.get("input_tokens")),
            output_tokens=token_count(usage.get("output_tokens")),
        )
