"""A language that is English in other words, so that every right translation is known."""

import itertools
import random
import string

import pyarrow as pa
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

NOUNS = "cat dog bird horse river stone garden window table bread water house child teacher doctor"
OTHERS = "the sees finds likes carries paints green small heavy quiet old under near with and"
ENGLISH = f"{NOUNS} {OTHERS}".split()
NAMES = ["Maria", "Oslo"]
_letters = random.Random(0)
CIPHER = {word: "".join(_letters.choices("kxzqvjw", k=6)) + "é" for word in ENGLISH}
_han = "天地人山水火木金土日月星石田雨雪花草竹米牛羊犬虎手足口目耳心"
_han += "父母兄弟春夏秋冬南北大小高低左右上下白黑青黄早晚多少长短明光"
HAN = {word: _han[2 * i : 2 * i + 2] for i, word in enumerate(ENGLISH)}
THAI = {word: "".join(_letters.choices("กขคงจฉชซญฎ", k=5)) for word in ENGLISH}


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [rng.sample(ENGLISH + NAMES, rng.randint(5, 9)) for _ in range(count)]


def translated(words, cipher=CIPHER):
    """Neighbours change places, as adjectives and nouns do."""
    words = [words[min(i ^ 1, len(words) - 1)] for i in range(len(words))]
    return (" " if cipher is CIPHER else "").join(cipher.get(word, f" {word} ") for word in words)


def pairs(count, cipher=CIPHER, seed=0):
    return [(" ".join(s), " ".join(translated(s, cipher).split())) for s in sentences(count, seed)]


def table(rows):
    sides = [pa.array([row[side] for row in rows], pa.string()) for side in (0, 1)]
    return pa.table(sides, ["l1", "l2"])


def write_pairs(path, rows):
    path.write_text("".join(f"{first}\t{second}\n" for first, second in rows), "utf-8")
    return str(path)


def tokenizer(family):
    """It has each English word whole, among enough others to leave room for an L2's."""
    others = ["".join(letters) for letters in itertools.product("abcdefg", repeat=3)]
    words = [*ENGLISH, *NAMES, "telephone", *others]
    letters = string.ascii_letters + string.digits + ".,é"
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family in ("bert", "distilbert"):
        is_cased = family == "distilbert"
        tokens = [*words, *letters, *(f"##{letter}" for letter in letters)]
        tokens = dict.fromkeys(token if is_cased else token.lower() for token in tokens)
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *tokens]
        vocab = {token: index for index, token in enumerate(tokens)}
        return transformers.BertTokenizer(vocab=vocab, do_lower_case=not is_cased)
    if family == "xlm-roberta":
        pieces = [*specials[:4], *(f"▁{word}" for word in words), "▁", *letters, specials[4]]
        return transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    learner = ByteLevelBPETokenizer()
    texts = [" " + " ".join(words), *words]
    learner.train_from_iterator(texts, 2000, 1, show_progress=False, special_tokens=specials)
    return transformers.RobertaTokenizer(tokenizer_object=learner._tokenizer)


def checkpoint(folder, family="bert", auto=transformers.AutoModelForMaskedLM, **settings):
    """With random weights, but for positions, which are zero: word order then changes nothing."""
    own = tokenizer(family)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes["hidden_dim" if family == "distilbert" else "intermediate_size"] = 32
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(own),
        max_position_embeddings=130,
        initializer_range=0.3,
        pad_token_id=own.pad_token_id,
        **sizes | settings,
    )
    torch.manual_seed(0)
    model = auto.from_config(config)
    model.base_model.embeddings.position_embeddings.weight.data.zero_()
    model.save_pretrained(folder)
    own.save_pretrained(folder)
    return {"pretrained": str(folder), "language": "en"}
