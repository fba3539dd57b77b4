# The two further experiments of Liu et al. (2019), on a small model in the style of ELMo: which
# pretraining task serves which probing task, and how near each layer is to language modelling.
#
# Licences: CoNLL-2000 is Wall Street Journal text with no stated licence.

study: probing-matrix
seeds: [0]
sources: [ud, pmb, conll2000]

languages:
  # The language model reads the sentences that word classes and parsing are trained on.
  en:
    text: &ewt
      train: ud/UD_English-EWT/en_ewt-ud-train.conllu
      dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu
      test: ud/UD_English-EWT/en_ewt-ud-test.conllu
    tokenizer: {type: word, vocab_size: 8000, split_punctuation: true}

tasks:
  word-classes: {type: tagging, label: upos, data: {en: *ewt}}
  parsing: {type: parsing, data: {en: *ewt}}
  arcs: {type: arcs, predict: existence, data: {en: *ewt}}
  arc-labels: {type: arcs, data: {en: *ewt}}
  chunks:
    type: tagging
    columns: {words: 1, label: 3}
    data: {en: {train: conll2000/train.txt, test: conll2000/test.txt}}
  semantic-tags:
    type: tagging
    columns: {words: 1, label: 4}
    label_case: keep
    data:
      en: {train: pmb/en/train.conll, dev: pmb/en/dev.conll, test: pmb/en/test.conll}

encoders:
  blank: &elmo {architecture: elmo, language: en, layers: 2, width: 64, feed_forward: 128, tokens: 0}
  language-model: {<<: *elmo, tokens: 500000, batch_tokens: 1024, learning_rate: 0.005}

# Supervised pretraining: the same architecture and budget, on labels alone.
finetuning:
  on-word-classes: &supervised
    encoders: [blank]
    task: word-classes
    lexicon: new
    tokens: 500000
    optimiser: muon
    learning_rate: 0.005
    dropout: 0
  on-parsing: {<<: *supervised, task: parsing}
  on-chunks: {<<: *supervised, task: chunks}

probes:
  matrix:
    models: [blank, language-model, blank/on-word-classes, blank/on-parsing, blank/on-chunks]
    tasks: [word-classes, chunks, semantic-tags, arcs, arc-labels]
    train_words: 40000
  next-word: {type: language_model, models: [language-model], tokens: 100000}
