"""Cut paragraphs into sentences and into examples of bounded length. No text is lost."""

import re
from collections.abc import Iterable, Iterator

CLOSERS = "\"'”’»)\\]」』）"
SENTENCE_END = re.compile(rf"[.!?…؟۔।॥።։]+[{CLOSERS}]* |[。！？]+[{CLOSERS}]* ?")
# Initials and titles, such as "J.", "Mr." and "Sra.".
ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Mme|Dra?|Sra?|Srta|Sta?|Prof|vs)\. $")
CLAUSE_ENDS = (" ", "、", "，", "；")


def split_sentences(paragraph: str) -> Iterator[str]:
    """Each with the space after it, if any, so that they join to the paragraph again."""
    start = 0
    for match in SENTENCE_END.finditer(paragraph):
        end = match.end()
        # Lower-cased, tokenised text has no capitals to go by, but its full stops stand alone.
        goes_on = paragraph[end : end + 1].islower() and paragraph[match.start() - 1] != " "
        if not goes_on and not ABBREVIATION.search(paragraph, max(start, end - 7), end):
            yield paragraph[start:end]
            start = end
    if start < len(paragraph):
        yield paragraph[start:]


def cut(sentence: str, limit: int) -> Iterator[str]:
    """At the last space or comma that fits, and failing that at the limit."""
    start = 0
    while len(sentence) - start - sentence.endswith(" ") > limit:
        last = max(
            sentence.rfind(mark, start, start + limit + (mark == " ")) for mark in CLAUSE_ENDS
        )
        end = last + 1 if last > start else start + limit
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
