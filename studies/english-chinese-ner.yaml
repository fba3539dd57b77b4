# Named entities, from 2,001 labelled English sentences and a little Chinese text.
study: english-chinese-ner
seeds: [0]
sources: [eltec, ud, uner, xnli, pawsx, dict-wiktionary]

languages:
  en:
    text: [eltec/en/*.xml, ud/UD_English-EWT/en_ewt-ud-train.conllu]
    examples: sentences
  zh:  # the second sentence of each pair
    text: [xnli/dev-zh.tsv, xnli/test-zh.tsv, pawsx/dev-zh.tsv]
    header: false
    column: 2

tasks:
  ner:
    type: tagging
    columns: {words: 2, label: 3}
    data:
      en: {train: uner/en_ewt-ud-dev.iob2, test: uner/en_ewt-ud-test.iob2}
      zh: {test: uner/zh_pud-ud-test.iob2}

encoders:  # as in english-spanish.yaml, whose jobs this study reuses
  english: {language: en, objective: masked, layers: 3, width: 128, tokens: 8000000, negatives: 1024, precondition: false}

embeddings:
  random: {encoders: [english], language: zh, init: random, tokens: 600000, negatives: 512, precondition: false}
  aligned: {encoders: [english], language: zh, init: aligned, tokens: 300000, negatives: 512}
  aligned-with-list:
    encoders: [english]
    language: zh
    init: aligned
    dictionary: dict-wiktionary/chinese.txt
    tokens: 300000
    negatives: 512

finetuning:
  names: {encoders: [english], task: ner}

report:
  notes: The Chinese text includes XNLI, whose licence (CC BY-NC 4.0) is non-commercial.
