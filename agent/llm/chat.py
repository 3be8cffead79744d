"""Chat Completions, as OpenAI and the many compatible servers speak it."""

from typing import Any

import orjson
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
from agent.models import parsed_or_text
from agent.prompts import system_prompt


class ChatCompletions(RemoteLlm):
    path = "/chat/completions"

    def request(self, turn: Turn) -> Json:
        body = {
            "model": self.model,
            "stream": True,
            "stream_options": {"include_usage": True},
            "messages": [
                {"role": "system", "content": system_prompt(turn.actor)},
                *map(self.message, (*turn.earlier, *turn.current)),
            ],
            "tools": [{"type": "function", "function": tool.definition} for tool in turn.tools],
        }
        if settings.LLM_REASONING_EFFORT:
            body["reasoning_effort"] = settings.LLM_REASONING_EFFORT
        return body

    def message(self, item: Item) -> Json:
        if item["role"] == "tool":
            return {"role": "tool", "tool_call_id": item["call_id"], "content": item["content"]}
        if item["role"] != "assistant":
            return {"role": "user", "content": item["content"]}
        extras = self.own_extras(item)
        message = {"role": "assistant", "content": item["content"] or None, **extras.get("message", {})}
        if calls := item.get("calls"):
            own_fields: list[Json] = extras.get("calls") or [{}] * len(calls)
            message["tool_calls"] = [
                {
                    "id": call["id"],
                    "type": "function",
                    "function": {"name": call["name"], "arguments": replayable_arguments(call)},
                    **own,
                }
                for call, own in zip(calls, own_fields, strict=True)
            ]
        return message

    def reading(self) -> Reading:
        return ChatReading()


class ChatReading(Reading):
    def __init__(self) -> None:
        self.text: list[str] = []
        self.calls: list[Json] = []
        self.by_index: dict[Any, Json] = {}
        self.reasoning: list[str] = []
        self.extras: Json = {}
        self.finish_reason = ""
        self.usage: Json = {}

    def add(self, event: Json) -> str:
        if event.get("error"):
            raise stream_failure(event["error"])
        self.usage = event.get("usage") or self.usage
        if not event.get("choices"):
            return ""
        choice = event["choices"][0]
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or {}
        for fragment in delta.get("tool_calls") or ():
            self.add_fragment(fragment)
        if isinstance(delta.get("reasoning_content"), str):
            self.reasoning.append(delta["reasoning_content"])
        if delta.get("reasoning_details"):
            self.extras.setdefault("reasoning_details", []).extend(delta["reasoning_details"])
        if delta.get("extra_content"):
            self.extras["extra_content"] = delta["extra_content"]
        self.text.append(delta.get("content") or delta.get("refusal") or "")
        return self.text[-1]

    def add_fragment(self, fragment: Json) -> None:
        """A new id starts a call; otherwise the index finds it; otherwise the last call goes on."""
        call_id, index, function = (
            fragment.get("id") or "",
            fragment.get("index"),
            fragment.get("function") or {},
        )
        call = self.by_index.get(index) if index is not None else self.calls[-1] if self.calls else None
        if call and call_id and call["id"] and call_id != call["id"]:
            call = None
        # With constant or missing ids, only a name after whole arguments shows that another call begins.
        if call and function.get("name") and function.get("arguments") and _is_complete(call):
            call = None
        if call is None and self.calls and not call_id and not function.get("name"):
            call = self.calls[-1]
        if call is None:
            call = {"id": "", "name": "", "arguments": [], "extras": {}}
            self.calls.append(call)
        self.by_index[index] = call
        call["id"] = call_id or call["id"]
        call["name"] = function.get("name") or call["name"]
        arguments = function.get("arguments") or ""
        call["arguments"].append(
            arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()
        )
        if fragment.get("extra_content"):
            call["extras"]["extra_content"] = fragment["extra_content"]

    def reply(self) -> Reply:
        if self.finish_reason == "error":
            raise stream_failure("an error in place of a finish reason")
        if self.finish_reason == "content_filter" or (self.finish_reason == "length" and self.calls):
            raise LlmFailure(f"The reply was stopped early ({self.finish_reason}).")
        if not self.finish_reason and not (self.calls and all(map(_is_complete, self.calls))):
            raise LlmFailure("The stream ended before the reply did.", retry_after=RETRY_SECONDS)
        if self.reasoning:
            self.extras["reasoning_content"] = "".join(self.reasoning)
        extras: Json = {"message": self.extras} if self.extras else {}
        if any(call["extras"] for call in self.calls):
            extras["calls"] = [call["extras"] for call in self.calls]
        return Reply(
            "".join(self.text),
            [new_call(call["id"], call["name"], "".join(call["arguments"])) for call in self.calls],
            extras,
            input_tokens=token_count(self.usage.get("prompt_tokens")),
            output_tokens=token_count(self.usage.get("completion_tokens")),
        )


def _is_complete(call: Json) -> bool:
    return isinstance(parsed_or_text("".join(call["arguments"])), dict)
