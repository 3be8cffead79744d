"""What fake payment services share: a server on loopback, a ledger, and faults around the call that pays."""

import json
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

# "lose": the call never arrives. "drop", "hang" and "error": the money moves, and then the connection is cut,
# or stays silent until the caller gives up, or gets a 500. "busy": a 429, and nothing moves.
FAULTS = ("lose", "drop", "hang", "error", "busy")


class Call(NamedTuple):
    method: str
    path: str
    headers: object
    body: bytes


class Paid(NamedTuple):
    refund_id: str
    order_number: str
    amount_minor: int


class FakeGateway:
    """The fault drill can use any subclass that sets `kind` and `secrets` and has the three methods below."""

    kind, secrets = "", {}
    # Whether every unknown outcome can be settled with no person.
    settles_itself = True

    def add_order(self, number, amount_minor, currency="USD"):
        """Make a payment that can be refunded, and return the fields that point an `Order` at it."""
        raise NotImplementedError

    def ledger(self):
        """A `Paid` for each time that money moved."""
        raise NotImplementedError

    def answer(self, call):
        """Return a status, a JSON value or bytes, and perhaps headers. It runs under `self.lock`."""
        raise NotImplementedError

    def moves_money(self, call):
        return call.method == "POST"

    def __init__(self):
        self.lock, self.calls, self.sends = threading.RLock(), [], []
        # Each paying call takes the next fault: one of FAULTS, a status to answer with instead, or a
        # function to run between paying and answering. `draw_fault` is asked when there are none left.
        self.faults, self.draw_fault = deque(), lambda: None
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.fake, self.url = self, f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.server.shutdown()
        self.server.server_close()

    def serve(self, call):
        """Return the answer, or the fault that takes its place."""
        fault = None
        with self.lock:
            self.calls.append(call)
            if self.moves_money(call):
                self.sends.append(call)
                fault = self.faults.popleft() if self.faults else self.draw_fault()
            if fault == "lose":
                return fault
            if fault == "busy" or isinstance(fault, int):
                return 429 if fault == "busy" else fault, {"error": {"message": "Not now."}}
            answer = self.answer(call)
        if callable(fault):
            fault = fault()
        if fault == "error":
            return 500, {"error": {"type": "api_error", "message": "Something went wrong."}}
        return fault if fault in FAULTS else answer


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        answer = self.server.fake.serve(Call(self.command, self.path, self.headers, body))
        with suppress(ConnectionError):  # The caller may have been killed.
            if answer == "hang":
                self.rfile.read(1)
            elif answer not in FAULTS:
                status, content, *more = answer
                is_page = isinstance(content, bytes)
                content = content if is_page else json.dumps(content).encode()
                self.send_response(status)
                for name, value in dict(*more).items():
                    self.send_header(name, str(value))
                self.send_header("Content-Type", "text/html" if is_page else "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
