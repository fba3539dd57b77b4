"""Choose dev and test examples from a stream of text, in memory that does not grow with it.

The examples with the smallest hashes are held out. So the choice does not depend on the order of
the files, and all copies of an example go to the same part.
"""

import heapq
from collections import Counter

from lexgraft.data.dedup import dedup_key, key_of


def text_key(text: str) -> int:
    return key_of(dedup_key(text))


class Candidates:
    """The examples with the smallest keys so far, up to `capacity` bytes, and their counts."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.ceiling = 2**64
        self.heap: list[int] = []
        self.sizes: dict[int, int] = {}
        self.copies: Counter[int] = Counter()
        self.held_bytes = 0
        self.total_bytes = 0

    def add(self, text: str) -> None:
        key, size = text_key(text), len(text.casefold().encode()) + 1
        self.total_bytes += size
        if key >= self.ceiling:
            return
        self.copies[key] += 1
        if key not in self.sizes:
            heapq.heappush(self.heap, -key)
            self.sizes[key] = size
            self.held_bytes += size
        while self.held_bytes - self.sizes[-self.heap[0]] > self.capacity and len(self.heap) > 3:
            self.ceiling = -heapq.heappop(self.heap)
            self.held_bytes -= self.sizes.pop(self.ceiling)
            del self.copies[self.ceiling]

    def choose(self, splits: list[str], budget: float) -> dict[int, str]:
        """The split of each held-out key. Each split gets an example, and train keeps one."""
        # A line that is repeated all over, such as a heading, would swamp a held-out part.
        keys = sorted(self.sizes, key=lambda key: (self.swamps(key, budget), key), reverse=True)
        chosen = {}
        for index, split in enumerate(splits):
            used = 0
            while len(keys) > len(splits) - index:
                size = self.sizes[keys[-1]] * self.copies[keys[-1]]
                if used and used + size > budget:
                    break
                chosen[keys.pop()] = split
                used += size
        return chosen

    def swamps(self, key: int, budget: float) -> bool:
        return self.copies[key] > 1 and self.sizes[key] * self.copies[key] > budget / 20
