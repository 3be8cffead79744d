"""A readable palette from whatever colour the shop chose."""

import re

Rgb = tuple[int, ...]

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
# The surfaces of chat.css on which the accent is hardest to read.
LIGHT_SURFACE, DARK_SURFACE = (0xF1, 0xF2, 0xF5), (0x2A, 0x2D, 0x35)
READABLE = 4.6  # WCAG AA asks for 4.5.
FALLBACK = "#4338ca"


def palette(colour: str) -> dict[str, str]:
    """`ink` is for text on `brand`. Each accent is the nearest shade that can be text itself."""
    brand = tuple(bytes.fromhex((colour if re.fullmatch("#[0-9a-fA-F]{6}", colour) else FALLBACK)[1:]))
    shades = {
        "brand": brand,
        "ink": max(WHITE, BLACK, key=lambda ink: contrast(ink, brand)),
        "accent-light": _readable(brand, on=LIGHT_SURFACE, towards=BLACK),
        "accent-dark": _readable(brand, on=DARK_SURFACE, towards=WHITE),
    }
    return {name: f"#{bytes(shade).hex()}" for name, shade in shades.items()}


def contrast(one: Rgb, other: Rgb) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _readable(colour: Rgb, *, on: Rgb, towards: Rgb) -> Rgb:
    mixes = (
        tuple(round(start + (end - start) * step / 20) for start, end in zip(colour, towards, strict=True))
        for step in range(21)
    )
    return next(mix for mix in mixes if contrast(mix, on) >= READABLE)


def _luminance(colour: Rgb) -> float:
    parts = (channel / 255 for channel in colour)
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
