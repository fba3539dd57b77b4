"""The generators as the papers describe them: one sentence at a time, in plain Python.

They share no code with lexgraft. The tests compare its distributions with theirs, and the
benchmark its speed. `draw()` gives a pair's id, and a token is `(pair, is_tail)`.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate

Draw = Callable[[], int]
Token = tuple[int, bool]


def weighted(rng: random.Random, weights: Sequence[float]) -> Draw:
    totals = list(accumulate(weights))
    ids = range(len(totals))
    return lambda: rng.choices(ids, cum_weights=totals)[0]


def zipf(rng: random.Random, types: int) -> Draw:
    return weighted(rng, [1 / rank for rank in range(1, types + 1)])


def log_linear(rng: random.Random, vectors: Sequence[Sequence[float]]) -> Draw:
    """For one sentence, whose topic this draws."""
    topic = [rng.gauss(0, 1) for _ in vectors[0]]
    scores = [sum(a * b for a, b in zip(topic, vector, strict=True)) for vector in vectors]
    return weighted(rng, [math.exp(score) for score in scores])


def nesting(
    rng: random.Random, length: int, draw: Draw, open_probability: float = 0.4
) -> list[Token]:
    unused, stack, sentence = length // 2, [], []
    while unused:
        if not stack or rng.random() < open_probability:
            stack.append(draw())
            sentence.append((stack[-1], False))
            unused -= 1
        else:
            sentence.append((stack.pop(), True))
    return sentence + [(pair, True) for pair in reversed(stack)]


def flat(rng: random.Random, length: int, draw: Draw) -> list[Token]:
    unused, opened, sentence = length // 2, [], []
    while unused or opened:
        if rng.random() < unused / (unused + len(opened)):
            opened.append(draw())
            sentence.append((opened[-1], False))
            unused -= 1
        else:
            sentence.append((opened.pop(rng.randrange(len(opened))), True))
    return sentence


def dyck(
    rng: random.Random,
    length: int,
    draw: Draw,
    open_probability: float = 0.5,
    max_depth: int | None = 16,
) -> list[Token]:
    stack, sentence = [], []
    for _ in range(length):
        if not stack or (len(stack) != max_depth and rng.random() < open_probability):
            stack.append(draw())
            sentence.append((stack[-1], False))
        else:
            sentence.append((stack.pop(), True))
    return sentence


def shuffle_dyck(
    rng: random.Random,
    length: int,
    draw: Draw,
    open_probability: float = 0.5,
    max_depth: int | None = 16,
) -> list[Token]:
    opened: Counter[int] = Counter()
    sentence = []
    for _ in range(length):
        depth = opened.total()
        if depth == 0 or (depth != max_depth and rng.random() < open_probability):
            pair = draw()
            opened[pair] += 1
            sentence.append((pair, False))
        else:
            pair = rng.choice(list(+opened))
            opened[pair] -= 1
            sentence.append((pair, True))
    return sentence


def crossing(
    rng: random.Random,
    length: int,
    draw: Draw,
    distance: Draw,
    max_shift: int | None = None,
    crossing_probability: float = 1.0,
    open_probability: float = 0.49,
) -> list[Token]:
    """Mixed with nesting when `crossing_probability` is below one."""
    places: dict[int, Token] = {}
    stack = []
    for position in range(length):
        if position in places:
            continue
        if rng.random() < crossing_probability:
            pair = draw()
            places[position] = pair, False
            wanted = position + distance()
            for shift in range((length if max_shift is None else max_shift) + 1):
                nearby = wanted - shift, wanted + shift
                if free := [place for place in nearby if place > position and place not in places]:
                    if free[0] < length:
                        places[free[0]] = pair, True
                    break
        elif not stack or rng.random() < open_probability:
            stack.append(draw())
            places[position] = stack[-1], False
        else:
            places[position] = stack.pop(), True
    return [places[position] for position in range(length)]


def bounded_shuffle(rng: random.Random, length: int, draw: Draw, span: int = 6) -> list[Token]:
    sentence: list[Token] = []
    while left := length - len(sentence):
        pairs = [draw() for _ in range(min(span, left) // 2)]
        order = rng.sample(2 * list(range(len(pairs))), 2 * len(pairs))
        sentence += [(pairs[index], index in order[:place]) for place, index in enumerate(order)]
    return sentence


def copy(rng: random.Random, length: int, draw: Draw, block: int | None = None) -> list[Token]:
    sentence: list[Token] = []
    while left := length - len(sentence):
        pairs = [draw() for _ in range(min(block or left, left // 2))]
        sentence += [(pair, is_tail) for is_tail in (False, True) for pair in pairs]
    return sentence
