# The systems that Artetxe et al. (2020) compare a graft with, from French to Spanish. Languages
# this close align within a small budget. Every system reads 1.5M tokens of each language at most.
study: joint
seeds: [0, 1, 2]
sources: [ud, xnli, pawsx, ntrex]

languages:  # the second column holds a treebank's words, a hypothesis or a paraphrase
  fr:
    text: [ud/UD_French-Sequoia/fr_sequoia-ud-train.conllu, ud/UD_French-PUD/*.conllu, xnli/*-fr.tsv, pawsx/dev-fr.tsv, ntrex/*.fra.txt]
    <<: &text
      column: 2
      header: false
      held_out_bytes: 20000
      leave_out: pos
      tokenizer: {vocab_size: 2000, lowercase: true}
  es:
    text: [ud/UD_Spanish-AnCora/es_ancora-ud-dev.conllu, ud/UD_Spanish-PUD/*.conllu, xnli/*-es.tsv, pawsx/dev-es.tsv, ntrex/*.spa.txt]
    <<: *text

tasks:
  pos:
    type: tagging
    label: upos
    data:
      fr:
        train: ud/UD_French-Sequoia/fr_sequoia-ud-train.conllu
        dev: ud/UD_French-Sequoia/fr_sequoia-ud-dev.conllu
        test: ud/UD_French-Sequoia/fr_sequoia-ud-test.conllu
      es:
        all: ud/UD_Spanish-GSD/es_gsd-ud-dev.conllu
        split: {dev: 0.2, test: 0}
        test: ud/UD_Spanish-GSD/es_gsd-ud-test.conllu

encoders:
  french: &small
    language: fr
    objective: masked
    attention_init: local
    layers: 2
    width: 64
    tokens: 1500000
    batch_tokens: 1024
    learning_rate: 0.01
    weight_decay: 0.4
    negatives: 256
    precondition: false
    evaluations: 2
  static: {<<: *small, rows: static}  # cross-lingual word embeddings
  shared:  # one vocabulary for both languages
    <<: [&joint {language: [fr, es], tokens: 3000000}, *small]
    tokenizer: {lowercase: true}
    sweep: {tokenizer.vocab_size: [1000, 4000]}
  disjoint:  # each language its own; the Spanish lexicon is swapped in
    <<: [*joint, *small]
    vocabulary: disjoint
  disjoint-usual-decay: {<<: [*joint, *small], vocabulary: disjoint, weight_decay: 0.01}

embeddings:
  random: &graft {encoders: french, language: es, init: random, tokens: 1500000, batch_tokens: 1024, negatives: 256, precondition: false, evaluations: 2}
  aligned: {<<: *graft, init: aligned, tokens: 500000}
  mapped: {encoders: static, language: es, init: mapped, tokens: 0}

finetuning:
  tagger:
    encoders: [french, static, shared, disjoint, disjoint-usual-decay]
    task: pos
    language: fr
    tokens: 150000
    evaluations: 1

report:
  title: Joint against monolingual pretraining, from French to Spanish
  notes:
    - XNLI is licensed under CC BY-NC 4.0.
