import asyncio

from agent.pacing import PacedText


def test_the_first_words_go_at_once_and_the_rest_together_with_no_flush_needed():
    async def write():
        sent = asyncio.Queue()
        text = PacedText(sent.put_nowait)
        for word in ("One", " two", " three"):
            text.add(word)
        heard = [sent.get_nowait(), await sent.get()]
        text.add(" four")
        text.flush()
        return [*heard, sent.get_nowait()], text.timer

    assert asyncio.run(write()) == (["One", " two three", " four"], None)
