"""Conjunct spans, from the `conj` arcs of a dependency tree."""

from lexgraft.data.readers.conllu import Sentence
from lexgraft.errors import UserError

JOINERS = ("cc", "punct")
# A tree hangs what the conjuncts share on the first. These usually are shared, unless a later
# conjunct has one of its own: "she [sang] and [danced]", but "[she sang] and [he danced]".
SHARED = ("nsubj", "csubj", "expl", "aux", "cop", "mark", "case", "det")


def conjunct_tags(sentence: Sentence) -> list[str]:
    """IOB tags for the conjuncts of the outermost coordinations."""
    if None in sentence.heads:
        raise UserError(f"{sentence.place}: a word has no head")
    relations = ["root", *(relation.partition(":")[0] for relation in sentence.relations)]
    children: list[list[int]] = [[] for _ in relations]
    for word, head in enumerate(sentence.heads, 1):
        children[head or 0].append(word)

    def below(word: int) -> list[int]:
        return [word, *(lower for child in children[word] for lower in below(child))]

    def span(word: int, kept: list[int]) -> range:
        words = [word, *(lower for child in kept for lower in below(child))]
        content = [each for each in words if each == word or relations[each] != "punct"]
        return range(min(content), max(content) + 1)

    tags = ["O"] * len(relations)
    # From the root down, so that an outer coordination claims its words first.
    for first in below(0):
        later = [child for child in children[first] if relations[child] == "conj" and child > first]
        if not later:
            continue
        repeated = {relations[child] for word in later for child in children[word]}
        left_out = {*JOINERS, *SHARED} - (repeated - set(JOINERS))
        own = [c for c in children[first] if c < later[0] and relations[c] not in left_out]
        # Whatever stands before a shared word is shared too.
        edge = max(
            (c for c in children[first] if c < first and relations[c] in left_out - {"punct"}),
            default=0,
        )
        spans = [span(first, [child for child in own if child > edge])]
        for word in later:
            spans.append(span(word, [c for c in children[word] if relations[c] not in JOINERS]))
        covered = [word for words in spans for word in words]
        if len(set(covered)) == len(covered) and all(tags[word] == "O" for word in covered):
            for words in spans:
                tags[words.start : words.stop] = ["B-CONJ"] + ["I-CONJ"] * (len(words) - 1)
    return tags[1:]
