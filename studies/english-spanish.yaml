# An English word-class tagger becomes a Spanish one, with no Spanish label.
study: english-spanish
seeds: [0]
sources: [eltec, ud, dict-wiktionary]

languages:
  en:
    text: [eltec/en/*.xml, ud/UD_English-EWT/en_ewt-ud-train.conllu]
    examples: sentences
  es:
    text: eltec/es/*.xml
    examples: sentences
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
      es:
        dev: ud/UD_Spanish-GSD/es_gsd-ud-dev.conllu
        test: ud/UD_Spanish-GSD/es_gsd-ud-test.conllu

encoders:
  english: {language: en, objective: masked, layers: 3, width: 128, tokens: 8000000, negatives: 1024, precondition: false}
  bert:
    pretrained: google/bert_uncased_L-2_H-128_A-2
    revision: 30b0a37ccaaa32f332884b96992754e246e48c5f
    language: en

embeddings:
  # The start of Artetxe et al. 2020. It has the most to learn, so it gets the largest budget.
  random: {encoders: [english, bert], language: es, init: random, tokens: 3000000, negatives: 512, precondition: false}
  aligned: {encoders: [english, bert], language: es, init: aligned, tokens: 500000, negatives: 512}
  aligned-with-list:
    encoders: [english, bert]
    language: es
    init: aligned
    dictionary: dict-wiktionary/spanish.txt
    tokens: 500000
    negatives: 512

finetuning:
  tagger: {encoders: [english, bert], task: pos}
