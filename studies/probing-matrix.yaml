# Which pretraining task serves which probing task (Liu et al. 2019), on a small model in the style
# of ELMo. Every pretraining task reads the same sentences, equally often.

study: probing-matrix
seeds: [0, 1, 2]
sources: [ud, pmb]

languages:
  en:
    text: &ewt
      train: ud/UD_English-EWT/en_ewt-ud-train.conllu
      dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu
      test: ud/UD_English-EWT/en_ewt-ud-test.conllu
    tokenizer: {type: word, vocab_size: 8000, split_punctuation: true}

tasks:
  pos: {type: tagging, label: upos, data: {en: *ewt}}
  parsing: {type: parsing, data: {en: *ewt}}
  arcs: {type: arcs, predict: existence, data: {en: *ewt}}
  arc-labels: {type: arcs, data: {en: *ewt}}
  semantic-tags:
    type: tagging
    columns: {words: 1, label: 4}
    label_case: keep
    data:
      en: {train: pmb/en/train.conll, dev: pmb/en/dev.conll, test: pmb/en/test.conll}

encoders:
  blank: &elmo {architecture: elmo, language: en, layers: 2, width: 48, feed_forward: 96, tokens: 0}
  language-model:
    <<:
      - &budget {tokens: 250000, batch_tokens: 1024, optimiser: muon, learning_rate: 0.005, dropout: 0, evaluations: 1}
      - *elmo
    negatives: 256
    precondition: false

# Supervised pretraining: the same architecture and budget, on labels alone.
finetuning:
  on-pos: &supervised {<<: *budget, encoders: [blank], task: pos, lexicon: new}
  on-parsing: {<<: *supervised, task: parsing}

probes:
  matrix:
    models: [blank, language-model, blank/on-pos, blank/on-parsing]
    tasks: [pos, semantic-tags, arcs, arc-labels]
    train_words: 15000
    held_out_words: 8000
    min_steps: 300
