"""The language that a code or a name stands for."""

import re
from functools import cache

import pycountry


@cache
def language_code(name: str) -> str | None:
    """`eng` for `en`, `en-US`, `eng_Latn` and `English`, and None if ISO 639 has no such name."""
    tag = re.fullmatch(r"([A-Za-z]{2,3})(?:[-_][A-Za-z0-9]{2,4})*", name := name.strip())
    keys = ("alpha_2", "alpha_3", "bibliographic") if tag else ("name",)
    found = (pycountry.languages.get(**{key: tag[1] if tag else name}) for key in keys)
    return next((language.alpha_3 for language in found if language), None)


def has_dotless_i(name: str) -> bool:
    """Whether the small form of `I` is `ı`: in Turkish, Azerbaijani and their neighbours."""
    return language_code(name) in ("tur", "aze", "azj", "crh", "gag", "tat")
