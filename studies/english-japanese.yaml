# A distant L2: another script, no spaces between words, and the verb at the end.
# The Japanese text has no pinned address. Put any text at its path, one sentence a line. The
# published run used the Japanese side of NICT's corpus of Wikipedia's Kyoto articles (CC BY-SA 3.0).
study: english-japanese
seeds: [0]
sources: [eltec, ud, dict-wiktionary]

languages:
  en:
    text: [eltec/en/*.xml, ud/UD_English-EWT/en_ewt-ud-train.conllu]
    examples: sentences
  ja: {text: text-kyoto-wiki/kyoto.ja.txt, held_out_bytes: 50000}

tasks:
  pos:
    type: tagging
    label: upos
    data:
      en:
        train: ud/UD_English-EWT/en_ewt-ud-train.conllu
        dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu
        test: ud/UD_English-EWT/en_ewt-ud-test.conllu
      ja: {test: ud/UD_Japanese-GSD/ja_gsd-ud-test.conllu}

encoders:  # as in english-spanish.yaml, whose jobs this study reuses
  english: {language: en, objective: masked, layers: 3, width: 128, tokens: 8000000, negatives: 1024, precondition: false}

embeddings:
  random: {encoders: [english], language: ja, init: random, tokens: 1000000, negatives: 512, precondition: false}
  aligned: {encoders: [english], language: ja, init: aligned, tokens: 300000, negatives: 512}
  aligned-with-list:
    encoders: [english]
    language: ja
    init: aligned
    dictionary: dict-wiktionary/japanese.txt
    tokens: 300000
    negatives: 512

finetuning:
  tagger: {encoders: [english], task: pos}
