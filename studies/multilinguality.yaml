# Models of two widths take in more and more languages, and read as many tokens of each however
# many there are. Do English and French suffer? And which language is the best source of labels?
study: multilinguality
seeds: [0, 1, 2]
sources: [ud]
export: none

languages:  # treebanks' text, less the sentences that the tasks score
  en:
    text: {train: ud/UD_English-EWT/en_ewt-ud-train.conllu, test: &en-test ud/UD_English-EWT/en_ewt-ud-test.conllu}
    leave_out: pos/en
    tokenizer: &own {vocab_size: 1000}
  fr:
    text: {train: &fr ud/UD_French-Sequoia/fr_sequoia-ud-train.conllu, test: &fr-test ud/UD_French-Sequoia/fr_sequoia-ud-test.conllu}
    leave_out: pos/fr
    tokenizer: *own
  tr: {text: &tr ud/UD_Turkish-IMST/tr_imst-ud-train.conllu, leave_out: pos/tr, tokenizer: *own}
  wo: {text: &wo ud/UD_Wolof-WTB/wo_wtb-ud-train.conllu, leave_out: pos/wo, tokenizer: *own}
  es: {text: &es ud/UD_Spanish-GSD/es_gsd-ud-dev.conllu, leave_out: pos/es, tokenizer: *own}
  ru: {text: &ru ud/UD_Russian-GSD/ru_gsd-ud-dev.conllu, leave_out: pos/ru, tokenizer: *own}
  te: {text: &te ud/UD_Telugu-MTG/te_mtg-ud-train.conllu, leave_out: pos/te, tokenizer: *own}

tasks:
  common:  # the languages that every model has
    type: tagging
    label: upos
    data: &common
      en: {train: ud/UD_English-EWT/en_ewt-ud-dev.conllu, test: *en-test}
      fr: {train: *fr, test: *fr-test}
  pos:
    type: tagging
    label: upos
    data: &treebanks
      <<: *common
      tr: {train: *tr, test: ud/UD_Turkish-IMST/tr_imst-ud-test.conllu}
      wo: {train: *wo, test: ud/UD_Wolof-WTB/wo_wtb-ud-test.conllu}
      es: {train: *es, test: ud/UD_Spanish-GSD/es_gsd-ud-test.conllu}
      ru: {train: *ru, test: ud/UD_Russian-GSD/ru_gsd-ud-test.conllu}
      te: {train: *te, test: ud/UD_Telugu-MTG/te_mtg-ud-test.conllu}
  trees: {type: parsing, data: *treebanks}

encoders:  # 200,000 tokens of each language
  two:
    <<: &small {objective: causal, layers: 2, batch_tokens: 1024, learning_rate: 0.02, negatives: 256, precondition: false, evaluations: 1}
    language: [en, fr]
    tokens: 400000
    temperature: &evenly 1000
    vocabulary: disjoint  # so that the languages compete for the layers alone
    sweep: &widths {width: [16, 64]}
  four: {<<: *small, language: [en, fr, tr, wo], tokens: 800000, temperature: *evenly, vocabulary: disjoint, sweep: *widths}
  seven: {<<: *small, language: &seven [en, fr, tr, wo, es, ru, te], tokens: 1400000, temperature: *evenly, vocabulary: disjoint, sweep: *widths}
  # Here they also compete for a vocabulary, of the size that `two` has in all.
  seven-shared: {<<: *small, language: *seven, tokens: 1400000, temperature: *evenly, tokenizer: {vocab_size: 2000}, width: 64}

finetuning:
  tagger:
    <<: &tagger {batch_tokens: 512, learning_rate: 0.005, noise: 0, evaluations: 1}
    encoders: [two, four, seven, seven-shared]
    task: common
    language: [en, fr]
    sampling: uniform
    tokens: 80000
  source: {<<: *tagger, encoders: seven-shared, task: pos, tokens: 40000, sweep: {language: *seven}}

ranking: {finetuning: source, treebanks: trees}

report:
  title: More languages in one model, and the choice of a source
  baseline: two
  notes:
    - The Turkish treebank is licensed under CC BY-NC-SA 4.0.
