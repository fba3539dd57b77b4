"""Cut paragraphs into sentences and into examples of bounded length. No text is lost."""

from collections.abc import Iterable, Iterator

import regex

# Unicode's sentence terminals. It leaves out the ellipsis, Tibetan's shads, and the semicolon that
# Greek uses as its question mark.
TERMINAL = (
    r"[\p{Sentence_Terminal}…[\p{Terminal_Punctuation}&&\p{Tibetan}]]|(?<=\p{Greek})[;\u037e]"
)
SENTENCE_END = regex.compile(
    rf"(?:{TERMINAL})+(?:\p{{SB=Close}}* "
    # Where the mark is the script's own, no space need follow.
    r"""|(?<![\p{ASCII}\p{SB=ATerm}…])[\p{Pe}\p{Pf}"']* ?|(?<=．)(?![\d\p{Latin}]))""",
    regex.V1,
)
GOES_ON = regex.compile(r"\p{SB=Lower}")
# Initials and titles, such as "J.", "Mr." and "Sra.".
ABBREVIATION = regex.compile(r"\b(?:\p{Lu}|Mrs?|Ms|Mme|Dra?|Sra?|Srta|Sta?|Prof|vs)\. $")
# Searched from the right: a space, or a mark that stands for one, such as `、` and Tibetan's tsheg.
LAST_BREAK = regex.compile(
    r"(?r) |[[\p{Terminal_Punctuation}\p{lb=BA}\p{lb=ZW}]--\p{ASCII}]", regex.V1
)
LAST_BASE = regex.compile(r"(?r)\P{M}")


def split_sentences(paragraph: str) -> Iterator[str]:
    """Each with the space after it, if any, so that they join to the paragraph again."""
    start = 0
    for match in SENTENCE_END.finditer(paragraph):
        end = match.end()
        # Lower-cased, tokenised text has no capitals to go by, but its full stops stand alone.
        goes_on = GOES_ON.match(paragraph, end) and paragraph[match.start() - 1] != " "
        if not goes_on and not ABBREVIATION.search(paragraph, max(start, end - 7), end):
            yield paragraph[start:end]
            start = end
    if start < len(paragraph):
        yield paragraph[start:]


def cut(sentence: str, limit: int) -> Iterator[str]:
    """At the last space or comma that fits, and failing that before the last letter that does."""
    start = 0
    while len(sentence) - start - sentence.endswith(" ") > limit:
        end = start + limit
        if mark := LAST_BREAK.search(sentence, start + 1, end + (sentence[end] == " ")):
            end = mark.end()
        elif base := LAST_BASE.search(sentence, start + 1, end + 1):
            end = base.start()
        yield sentence[start:end]
        start = end
    yield sentence[start:]


def pack(pieces: Iterable[str], limit: int) -> Iterator[str]:
    """Join neighbouring pieces while they fit."""
    example = ""
    for piece in pieces:
        if example and len(example) + len(piece.rstrip()) > limit:
            yield example
            example = ""
        example += piece
    yield example


def split_paragraph(paragraph: str, limit: int, by_sentence: bool) -> list[str]:
    """`paragraph` has single spaces between its words and none around it."""
    if len(paragraph) <= limit and not by_sentence:
        return [paragraph]
    pieces = (piece for sentence in split_sentences(paragraph) for piece in cut(sentence, limit))
    examples = pieces if by_sentence else pack(pieces, limit)
    return [example.strip() for example in examples if example.strip()]
