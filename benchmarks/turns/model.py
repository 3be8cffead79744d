"""A scripted Chat Completions server: a question gets a call of get_order, and its result gets the reply.

python -m benchmarks.turns.model PORT
"""

import asyncio
import sys
import uuid

import orjson
from aiohttp import web

ORDER_NUMBER = "1042"
QUESTION = f"Where is my order {ORDER_NUMBER}?"
WORDS = [f"part{number:02d} " for number in range(40)]
REPLY = "".join(WORDS)

pace = {"delay": 0.0, "gap": 0.0}
seen = []


def encode(choices, **more):
    chunk = {"id": "scripted", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return b"data: %s\n\n" % orjson.dumps({**chunk, "choices": choices, **more})


def chunks(deltas, finish_reason):
    return [
        *(encode([{"index": 0, "delta": delta, "finish_reason": None}]) for delta in deltas),
        encode([{"index": 0, "delta": {}, "finish_reason": finish_reason}]),
        encode([], usage={"prompt_tokens": 500, "completion_tokens": 40, "total_tokens": 540}),
        b"data: [DONE]\n\n",
    ]


ANSWER = chunks([{"role": "assistant", "content": ""}, *({"content": word} for word in WORDS)], "stop")


def tool_call():
    function = {"name": "get_order", "arguments": f'{{"order_number": "{ORDER_NUMBER}"}}'}
    call = {"index": 0, "id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}
    return chunks([{"role": "assistant", "tool_calls": [call]}], "tool_calls")


async def complete(request):
    body = orjson.loads(await request.read())
    last = body["messages"][-1]
    is_asked = last["role"] == "user"
    if not is_asked:
        seen.append([len(body["messages"]), len(body["tools"]), "shipped" in str(last["content"])])
    await asyncio.sleep(pace["delay"])
    parts = tool_call() if is_asked else ANSWER
    if not pace["gap"]:
        return web.Response(body=b"".join(parts), content_type="text/event-stream")
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for part in parts:
        await response.write(part)
        await asyncio.sleep(pace["gap"])
    return response


async def set_pace(request):
    pace.update(await request.json())
    return web.json_response(pace)


async def take_seen(request):
    """For each reply since the last call: messages sent, tools offered, and whether the order was found."""
    taken, seen[:] = list(seen), []
    return web.json_response(taken)


async def health(request):
    return web.Response()


if __name__ == "__main__":
    app = web.Application()
    app.add_routes(
        [
            web.post("/v1/chat/completions", complete),
            web.post("/pace", set_pace),
            web.post("/seen", take_seen),
            web.get("/healthz", health),
        ]
    )
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), backlog=2048, print=None, access_log=None)
