# A scarce L2: about 50,000 words of text, and a list of 491 pairs.
study: english-wolof
seeds: [0]
sources: [eltec, ud, sib200, dict-wiktionary]

languages:
  en:
    text: [eltec/en/*.xml, ud/UD_English-EWT/en_ewt-ud-train.conllu]
    examples: sentences
  wo:  # the sentences alone, without their labels
    text: [ud/UD_Wolof-WTB/wo_wtb-ud-train.conllu, sib200/wol_Latn/*.tsv]
    tokenizer: {vocab_size: 4000}

tasks:
  pos:
    type: tagging
    label: upos
    data:
      en:
        train: ud/UD_English-EWT/en_ewt-ud-train.conllu
        dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu
        test: ud/UD_English-EWT/en_ewt-ud-test.conllu
      wo: {test: ud/UD_Wolof-WTB/wo_wtb-ud-test.conllu}

encoders:  # as in english-spanish.yaml, whose jobs this study reuses
  english: {language: en, objective: masked, layers: 3, width: 128, tokens: 8000000, negatives: 1024, precondition: false}

embeddings:
  random: {encoders: [english], language: wo, init: random, tokens: 600000, negatives: 512, precondition: false}
  aligned: {encoders: [english], language: wo, init: aligned, tokens: 300000, negatives: 512}
  aligned-with-list:
    encoders: [english]
    language: wo
    init: aligned
    dictionary: dict-wiktionary/wolof.txt
    tokens: 300000
    negatives: 512

finetuning:
  tagger: {encoders: [english], task: pos}
