"""A tokenizer that has the encoder's own pieces under their own ids, and an L2's words after them.

Whatever the encoder's kind of tokenizer, the extended one is a unigram model: only there can costs
say which of several ways to cut a word is wanted.
"""

import math
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import regex
from anyascii import anyascii
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from lexgraft.alignment.words import LETTER, WORD, is_mark, is_unspaced
from lexgraft.data.tokenizers import UNSPACED
from lexgraft.initialisers.spelling import METASPACE, keeps_spaces, spellings
from lexgraft.models.vocabulary import Vocabulary

# A word is cut into as few tokens as can be. Small differences settle the ties.
TOKEN_COST = 10.0
# Shorter words keep their accents, which there tell them apart: `el` and `él`.
ACCENTLESS_LETTERS = 5
ALPHABETS = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}]")
# An encoder with fewer pieces of two such letters does not read the alphabet.
FEWEST_PIECES = 500


def as_token(text: str, starts_word: bool = True) -> str:
    """Marks and unspaced scripts are the same token wherever they stand."""
    is_bare = not starts_word or is_mark(text) or is_unspaced(text)
    return text if is_bare else METASPACE + text


@dataclass
class Extension:
    original: Vocabulary
    size: int
    """Rows of the original table."""
    alphabet: set[str]
    """The characters of the L2."""

    @cached_property
    def is_cased(self) -> bool:
        return not self._reads_alike("A", "a")

    @cached_property
    def pieces(self) -> dict[str, int]:
        """The id of each original piece that the new tokenizer can meet, by its new name."""
        spelt = [(i, spelling) for i, spelling in spellings(self.original).items() if any(spelling)]
        joined = keeps_spaces(self.original.tokenizer)

        def is_usual(text: str, starts_word: bool) -> bool:
            opens = unicodedata.category(text[:1] or " ") in ("Ps", "Pi", "Sc")
            return starts_word == (opens or not joined)

        spelt.sort(key=lambda item: is_usual(*item[1]))
        return {as_token(*spelling): i for i, spelling in spelt}

    @cached_property
    def romanised(self) -> list[str]:
        """Letters that are read as Latin ones, so that names and loanwords find their pieces."""
        if sum(len(ALPHABETS.findall(piece)) > 1 for piece in self.pieces) >= FEWEST_PIECES:
            return []
        letters = {case(letter) for letter in self.alphabet for case in (str.lower, str.upper)}
        return sorted(filter(ALPHABETS.fullmatch, letters))

    @cached_property
    def normalizer(self) -> normalizers.Normalizer:
        steps: list[normalizers.Normalizer] = []
        if not self.is_cased:
            steps += [normalizers.Replace("İ", "i"), normalizers.Lowercase()]
        if self._reads_alike("é", "e"):
            near, letters = r"[\p{L}\p{M}]", ACCENTLESS_LETTERS
            accents = (
                rf"(?<={near}{{{before}}})[\u0300-\u036f](?={near}{{{letters - before}}})"
                for before in range(1, letters + 1)
            )
            steps += [normalizers.NFD(), normalizers.Replace(Regex("|".join(accents)), "")]
        steps.append(normalizers.NFC())
        for letter in self.romanised:
            steps.append(normalizers.Replace(letter, regex.sub(r"\W", "", anyascii(letter))))
        return normalizers.Sequence(steps)

    def normalised(self, words: list[str]) -> list[str]:
        chunks = ("\n".join(words[at : at + 500]) for at in range(0, len(words), 500))
        return [
            word for chunk in chunks for word in self.normalizer.normalize_str(chunk).split("\n")
        ]

    def vocabulary(self, costs: dict[str, float]) -> Vocabulary:
        """With the tokens of `costs`. Those that are not among `pieces` get new ids, in order."""
        original = self.original.tokenizer
        names = {i: token for token, i in self.pieces.items()}
        special = {i: str(original.id_to_token(i)) for i in self.original.special_ids.values()}
        # No word has a space, so no text finds these.
        table = [(special.get(i, f"<unused {i}>"), -TOKEN_COST) for i in range(self.size)]
        for i, token in names.items():
            # As in the original, a long first piece and common pieces are preferred.
            tie = 0.02 * math.log1p(i) - 0.02 * len(token) * token.startswith(METASPACE)
            table[i] = token, -costs.get(token, TOKEN_COST + tie)
        table += [(token, -cost) for token, cost in costs.items() if token not in self.pieces]

        tokenizer = Tokenizer(models.Unigram(table, self.original.special_ids["unk"], False))
        tokenizer.normalizer = self.normalizer
        # Where the original keeps spaces, the digits after a decimal point start no word.
        number = rf"\d+(?:[.,:]\d+)+{LETTER}*|" if keeps_spaces(original) else ""
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(number + WORD), "removed", invert=True),
                pre_tokenizers.Metaspace(),
                pre_tokenizers.Split(
                    Regex(rf"{METASPACE}(?=[\p{{P}}\p{{S}}{UNSPACED}])"), "removed"
                ),
            ]
        )
        tokenizer.decoder = decoders.Metaspace()
        tokenizer.add_special_tokens(list(special.values()))
        return Vocabulary(tokenizer, self.original.special_ids).framed_like(self.original)

    def _reads_alike(self, first: str, second: str) -> bool:
        encode = self.original.tokenizer.encode
        return bool(encode(first).ids == encode(second).ids)
