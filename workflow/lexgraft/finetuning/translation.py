"""Translates a task's inputs, word by word or with a model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from lexgraft.data.tokenizers import PLAIN_WORDS, word_splitter
from lexgraft.errors import UserError

TEXTS_AT_ONCE = 32
ENDS_A_CLAUSE = ",.;:?!"
Splitter = Callable[[list[str]], list[list[str]]]


def words_of(texts: Iterable[str]) -> list[list[str]]:
    splitter = word_splitter(PLAIN_WORDS)
    return [
        [text[start:end] for _, (start, end) in splitter.pre_tokenize_str(text)] for text in texts
    ]


class WordByWord:
    """One word for each word, so that labels and trees stay valid."""

    def __init__(
        self,
        pairs: Mapping[tuple[str, str], float],
        counts: Counter[str],
        split: Splitter = words_of,
    ) -> None:
        """`counts` are of lower-cased words in the language that is translated into."""
        self.split = split
        choices = defaultdict(list)
        for word, translation in pairs:
            if " " not in translation:
                choices[word].append(translation)
        # Word lists come in no useful order. Without weights or counts, the first one listed wins.
        self.table = {
            word: max(own, key=lambda choice: (pairs[word, choice], counts[choice.lower()]))
            for word, own in choices.items()
        }
        self.words = self.listed = 0

    def __call__(self, word: str) -> str:
        found = self.table.get(word)
        if found is None and (found := self.table.get(word.lower())):
            found = found[0].upper() + found[1:]
        self.words += 1
        self.listed += found is not None
        return found or word

    def in_place(self, texts: list[str]) -> Iterator[tuple[str, list[list[int]]]]:
        """Each text with its words replaced, and each word's start and end: there, then before."""
        for text, words in zip(texts, self.split(texts), strict=True):
            translated, places, end = "", [], 0
            for word in words:
                start, found = text.index(word, end), self(word)
                # Words that stood without a space between them need one now.
                would_join = translated[-1:].isalnum() or translated[-1:] in ENDS_A_CLAUSE
                needs_space = would_join and found[0].isalnum() and not word.isascii()
                translated += text[end:start] or " " * (needs_space and bool(translated))
                end = start + len(word)
                places.append([len(translated), len(translated) + len(found), start, end])
                translated += found
            yield translated, places


def machine_translated(texts: list[str], folder: Path, prompt: str) -> dict[str, str]:
    """Greedy decoding. A text that gives nothing stays as it is."""
    # Imported here because a word list needs neither.
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    from lexgraft.training.device import prepare_device

    try:
        model = AutoModelForSeq2SeqLM.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (ValueError, OSError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"{folder} cannot be loaded as a translation model: {cause}") from error
    model.to(prepare_device().place)
    waiting = sorted(set(texts), key=lambda text: (-len(text), text))
    translations: dict[str, str] = {}
    for start in range(0, len(waiting), TEXTS_AT_ONCE):
        some = waiting[start : start + TEXTS_AT_ONCE]
        inputs = tokenizer([prompt + text for text in some], padding=True, return_tensors="pt")
        longest = 2 * inputs["input_ids"].shape[1]
        ids = model.generate(
            **inputs.to(model.device), max_new_tokens=longest, num_beams=1, do_sample=False
        )
        outputs = tokenizer.batch_decode(ids, skip_special_tokens=True)
        translations |= {text: out.strip() or text for text, out in zip(some, outputs, strict=True)}
    return translations
