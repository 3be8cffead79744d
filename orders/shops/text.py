import unicodedata
from typing import Annotated

from pydantic import AfterValidator, ValidationError


def fold(text: str) -> str:
    """The form in which text is compared. Databases disagree about letter case, so Python decides."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def check_storable(text: str) -> str:
    if "\x00" in text:
        raise ValueError("must not contain a NUL character")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("must be valid Unicode text") from None
    return text


StorableText = Annotated[str, AfterValidator(check_storable)]


def storable(text: str) -> str:
    """Text from a source that cannot be refused, in a form that every database accepts."""
    return text.encode(errors="replace").decode().replace("\x00", "\ufffd")


def describe_invalid(error: ValidationError) -> str:
    problems = (
        (".".join(str(part)[:60] for part in problem["loc"]), problem["msg"].removeprefix("Value error, "))
        for problem in error.errors(include_url=False, include_input=False)[:5]
    )
    return storable("; ".join(f"{place}: {message}" if place else message for place, message in problems))
