import asyncio
from collections.abc import Callable

SECONDS_BETWEEN_SENDS = 0.05


class PacedText:
    """Passes on the first words at once, and the rest 20 times a second.

    That still reads as typing, and costs a fraction of an event and a network write for every token.
    """

    def __init__(self, send: Callable[[str], None]) -> None:
        self.send = send
        self.held: list[str] = []
        self.timer: asyncio.TimerHandle | None = None

    def add(self, text: str) -> None:
        self.held.append(text)
        if self.timer is None:
            self.tick()

    def tick(self) -> None:
        if self.flush():
            self.timer = asyncio.get_running_loop().call_later(SECONDS_BETWEEN_SENDS, self.tick)

    def flush(self) -> bool:
        """Send what is held, and stop the timer. Say whether there was anything."""
        if self.timer:
            self.timer.cancel()
        text, self.held, self.timer = "".join(self.held), [], None
        if text:
            self.send(text)
        return bool(text)
