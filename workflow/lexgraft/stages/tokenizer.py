"""Train one tokenizer on the training text of every input."""

from lexgraft.config.tokenizers import TokenizerSettings
from lexgraft.data.sentences import read_sentences
from lexgraft.data.tokenizer_training import train_tokenizer
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    folders = [folder for _, folder in sorted(work.inputs.items())]
    chunks = (chunk for folder in folders for chunk in read_sentences(folder, "train"))
    tokenizer = train_tokenizer(chunks, work.settings(TokenizerSettings))
    tokenizer.save(str(work.output / "tokenizer.json"))
    work.facts["vocab_size"] = tokenizer.get_vocab_size()
