# The systems that Artetxe et al. 2020 compare a graft with. Every encoder has the same small size
# and budget, which two cores can afford five times.
study: english-spanish-joint
seeds: [0]
sources: [eltec, ud]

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
      es: {test: ud/UD_Spanish-GSD/es_gsd-ud-test.conllu}

encoders:
  english: &small
    language: en
    objective: masked
    layers: 2
    width: 64
    tokens: 3000000
    negatives: 512
  shared:  # one vocabulary for both languages
    <<: *small
    language: [en, es]
    sweep: {tokenizer.vocab_size: [4000, 16000]}
  disjoint:  # each language its own; the Spanish lexicon is swapped in
    <<: *small
    language: [en, es]
    vocabulary: disjoint
  static:  # cross-lingual word embeddings
    <<: *small
    rows: static

embeddings:
  aligned: {encoders: [english], language: es, init: aligned, tokens: 500000, negatives: 512}
  mapped: {encoders: [static], language: es, init: mapped, tokens: 0}

finetuning:
  tagger: {encoders: [english, shared, disjoint, static], task: pos, tokens: 400000, evaluations: 1}
