"""The dependency grammar, as one tree of optional slots, and its word orders."""

from dataclasses import dataclass

from lexgraft.config.generators import Grammar


@dataclass(frozen=True, eq=False)
class Slot:
    tag: str
    relation: str
    chance: float = 1.0
    """Of being filled, given that its head is."""
    dependents: tuple[Slot, ...] = ()
    pronoun_chance: float = 0.0


def _noun(relation: str, chance: float, *more: Slot, pronoun_chance: float = 0.0) -> Slot:
    modifiers = Slot("DET", "det", 0.7), Slot("ADJ", "amod", 0.35), Slot("ADJ", "amod", 0.05)
    return Slot("NOUN", relation, chance, (*modifiers, *more), pronoun_chance)


def _adpositional(relation: str, chance: float) -> Slot:
    return _noun(relation, chance, Slot("ADP", "case"))


def _verb(relation: str, chance: float, *more: Slot) -> Slot:
    return Slot(
        "VERB", relation, chance, (Slot("AUX", "aux", 0.3), Slot("ADV", "advmod", 0.3), *more)
    )


def _relative_clause(chance: float) -> Slot:
    return _verb("acl", chance, Slot("SCONJ", "mark"), _noun("obj", 0.6))


def _sentence() -> Slot:
    subject = _noun(
        "nsubj", 1, _adpositional("nmod", 0.25), _relative_clause(0.15), pronoun_chance=0.2
    )
    conjunct = _noun("conj", 0.12, Slot("CCONJ", "cc"))
    object_ = _noun(
        "obj", 0.75, _adpositional("nmod", 0.2), _relative_clause(0.1), conjunct, pronoun_chance=0.1
    )
    adverbial = _verb(
        "advcl",
        0.2,
        Slot("SCONJ", "mark"),
        _noun("nsubj", 1, pronoun_chance=0.4),
        _noun("obj", 0.6),
    )
    return _verb("root", 1, subject, object_, _adpositional("obl", 0.45), adverbial)


def _with_heads(slot: Slot, head: Slot | None = None) -> dict[Slot, Slot | None]:
    heads = {slot: head}
    for dependent in slot.dependents:
        heads |= _with_heads(dependent, slot)
    return heads


def _controller(slot: Slot) -> Slot | None:
    if slot.relation in ("det", "amod", "acl"):
        return HEADS[slot]
    return next((other for other in slot.dependents if other.relation == "nsubj"), None)


SENTENCE = _sentence()
HEADS = _with_heads(SENTENCE)
SLOTS = list(HEADS)
"""Each after its head."""
COLUMN = {slot: column for column, slot in enumerate(SLOTS)}
AGREES_WITH = {slot: noun for slot in SLOTS if (noun := _controller(slot))}

_CLAUSE_ORDERS = {
    "initial": "mark aux head nsubj obj advmod obl advcl",
    "medial": "mark nsubj aux head obj advmod obl advcl",
    "final": "mark nsubj obl obj advmod head aux advcl",
}


def word_order(settings: Grammar, slot: Slot = SENTENCE) -> list[Slot]:
    """The slots of a phrase from left to right."""
    order = _CLAUSE_ORDERS[settings.verb] if slot.tag == "VERB" else _noun_order(settings)
    ordered = []
    for relation in order.split():
        if relation == "head":
            ordered.append(slot)
        for dependent in slot.dependents:
            if dependent.relation == relation:
                ordered += word_order(settings, dependent)
    return ordered


def _noun_order(settings: Grammar) -> str:
    core = "det amod head" if settings.adjective == "before" else "det head amod"
    phrase = f"case {core}" if settings.adposition == "before" else f"{core} case"
    return f"cc {phrase} nmod acl conj"
