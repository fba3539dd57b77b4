"""When two texts are the same, and which are too short for that to matter."""

import hashlib
import re
import unicodedata
from collections.abc import Collection

TREEBANK_BRACKET = re.compile(r"-[lr][rsc]b-")
ASCII_SYMBOLS = bytes(code for code in range(128) if not chr(code).isalnum())
# About six English words. Shorter sentences, such as "Thank you.", recur without being copies.
FEWEST_LETTERS = 25
# Now and then a longer one does, such as "Please let me know if you need anything else."
LONGEST_STOCK, STOCK_SHARE = 40, 0.01


class _OnlyLetters(dict[int, int | None]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> int | None:
        self[code] = code if unicodedata.category(chr(code))[0] in "LMN" else None
        return self[code]


_ONLY_LETTERS = _OnlyLetters()


def letters(text: str) -> str:
    """Letters and digits alone, since copies differ in tokenisation, quotes and case."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    # Bytes are filtered ten times as fast, and most texts have no other symbols.
    plain = TREEBANK_BRACKET.sub("", plain).encode().translate(None, ASCII_SYMBOLS).decode()
    return plain if plain.isalnum() else plain.translate(_ONLY_LETTERS)


def dedup_key(text: str) -> str:
    """Equal for texts that are the same. A text of only symbols stays as it is."""
    return letters(text) or text


def is_short(key: str, fewest: int = FEWEST_LETTERS) -> bool:
    """A character of Chinese, Japanese or Korean counts as two letters."""
    if len(key) >= fewest:
        return False
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in key)
    return len(key) + wide < fewest


def are_stock(copies: Collection[str], scored: int) -> bool:
    """Whether two texts could share these keys by chance, of `scored` sentences in all."""
    few = len(copies) <= STOCK_SHARE * scored
    return few and all(is_short(copy, LONGEST_STOCK + 1) for copy in copies)


def key_of(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), "big")
