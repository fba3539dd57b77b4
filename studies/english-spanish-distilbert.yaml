# The graft of english-spanish.yaml on a larger encoder. To spare a CPU the lexicons are not
# trained, and the tagger sees about half of its data. On a GPU, raise `tokens` in both sections.
study: english-spanish-distilbert
seeds: [0]
sources: [eltec, ud, dict-wiktionary]

languages:
  en:
    text: [eltec/en/*.xml, ud/UD_English-EWT/en_ewt-ud-train.conllu]
    examples: sentences
  es:
    text: eltec/es/*.xml
    examples: sentences
    held_out_bytes: 30000
    tokenizer: {vocab_size: 20000}

tasks:
  pos:
    type: tagging
    label: upos
    data:
      en:
        train: ud/UD_English-EWT/en_ewt-ud-train.conllu
        dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu
        test: ud/UD_English-EWT/en_ewt-ud-test.conllu
      es: {test: ud/UD_Spanish-GSD/es_gsd-ud-test.conllu}

encoders:
  distilbert:
    pretrained: distilbert/distilbert-base-uncased
    revision: 12040accade4e8a0f71eabdb258fecc2e7e948be
    language: en

embeddings:
  aligned: {encoders: [distilbert], language: es, init: aligned, tokens: 0}
  aligned-with-list:
    encoders: [distilbert]
    language: es
    init: aligned
    dictionary: dict-wiktionary/spanish.txt
    tokens: 0

finetuning:
  tagger: {encoders: [distilbert], task: pos, tokens: 120000, evaluations: 1}
