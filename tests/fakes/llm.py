"""A scripted language model on loopback. It speaks both OpenAI protocols and refuses a broken history."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "input_tokens": 100, "output_tokens": 10}


@dataclass
class Wire:
    """Exactly what to send. An event is JSON, raw bytes, or a `threading.Event` to wait for."""

    events: list = field(default_factory=list)
    status: int = 200
    body: dict | None = None
    headers: dict = field(default_factory=dict)
    cut: bool = False  # drop the connection without ending the body


@dataclass
class Says:
    text: str = ""
    calls: tuple = ()  # of (name, arguments); arguments that are a string are sent as they are

    def wire(self, path):
        words = [self.text[start : start + 7] for start in range(0, len(self.text), 7)]
        named = [(name, given if isinstance(given, str) else json.dumps(given)) for name, given in self.calls]
        if path.endswith("/responses"):
            items = [text_item(self.text)] if self.text else []
            items += [call_item(f"call_{number}", *call) for number, call in enumerate(named)]
            deltas = [{"type": "response.output_text.delta", "delta": word} for word in words]
            return Wire([*deltas, *map(item_done, items), COMPLETED])
        events = [chunk(content=word) for word in words]
        for number, (name, arguments) in enumerate(named):
            events.append(fragment(index=number, id=f"call_{number}", name=name, arguments=arguments[:3]))
            events.append(fragment(index=number, arguments=arguments[3:]))
        return Wire(
            [*events, finish("tool_calls" if named else "stop"), {"choices": [], "usage": USAGE}, DONE]
        )


def calls(name, **arguments):
    return Says(calls=((name, arguments),))


def chunk(**delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}


def fragment(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def finish(reason):
    return {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


def text_item(text, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "content": content, **fields}


def call_item(call_id, name, arguments):
    return {"type": "function_call", "id": "fc_1", "call_id": call_id, "name": name, "arguments": arguments}


def item_done(item):
    return {"type": "response.output_item.done", "item": item}


DONE = b"data: [DONE]\n\n"
COMPLETED = {"type": "response.completed", "response": {"status": "completed", "usage": USAGE}}


def history_fault(request):
    steps = [step for step in request.get("messages") or request["input"] if step.get("role") != "system"]
    if steps[0].get("role") != "user":
        return "the history does not open with a user message"
    waiting, seen = set(), set()
    for step in steps:
        if result := step.get("tool_call_id") or (
            step.get("type") == "function_call_output" and step["call_id"]
        ):
            if result not in waiting:
                return "a result has no call"
            waiting.remove(result)
        elif waiting and step.get("role") == "user":
            break
        own = [step["call_id"]] if step.get("type") == "function_call" else []
        for call_id in own or [call["id"] for call in step.get("tool_calls", ())]:
            if not call_id or call_id in seen:
                return "a call id is missing or repeated"
            waiting.add(call_id)
            seen.add(call_id)
    return "a call has no result" if waiting else None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = self.server.answer(request)
        wire = wire.wire(self.path) if isinstance(wire, Says) else wire
        self.send_response(wire.status)
        kind = "application/json" if wire.body else "text/event-stream"
        for name, value in {"Content-Type": kind, "Transfer-Encoding": "chunked", **wire.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for event in [json.dumps(wire.body).encode()] if wire.body else wire.events:
            if isinstance(event, threading.Event):
                event.wait(30)
            else:
                data = event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.close_connection = wire.cut
        if not wire.cut:
            self.wfile.write(b"0\r\n\r\n")


class FakeLlm(ThreadingHTTPServer):
    """Answers from `script`, and then with `otherwise`. A step may be a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.otherwise = [], Says("All done.")
        self.requests, self.faults = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""

    def will(self, *steps):
        self.script += steps

    def answer(self, request):
        self.requests.append(request)
        if fault := history_fault(request):
            self.faults.append(fault)
            return Wire(status=400, body={"error": {"message": fault}})
        step = self.script.pop(0) if self.script else self.otherwise
        return step(request) if callable(step) else step
