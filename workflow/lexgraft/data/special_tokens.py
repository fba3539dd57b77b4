"""The special tokens of every tokenizer made here.

They come first, in RoBERTa's order: RoBERTa counts positions from the padding id, so a lexicon
grafted onto it has to pad with 1.
"""

SPECIAL_TOKENS = {"cls": "[CLS]", "pad": "[PAD]", "sep": "[SEP]", "unk": "[UNK]", "mask": "[MASK]"}
SPECIAL_IDS = {role: index for index, role in enumerate(SPECIAL_TOKENS)}
FIRST_WORD_ID = len(SPECIAL_TOKENS)
