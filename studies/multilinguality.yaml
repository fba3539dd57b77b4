# One tiny model of fixed size, vocabulary and budget takes in more and more languages. Which of
# them is the best source of labels for another?
study: multilinguality
seeds: [0, 1, 2]
sources: [ud]

languages:  # the text of the treebanks that are trained on, less the dev sentences held out of them
  en: {text: &en ud/UD_English-EWT/en_ewt-ud-dev.conllu, leave_out: pos/en, tokenizer: &vocabulary {vocab_size: 4000}}
  fr: {text: &fr ud/UD_French-Sequoia/fr_sequoia-ud-train.conllu, leave_out: pos/fr}
  tr: {text: &tr ud/UD_Turkish-IMST/tr_imst-ud-dev.conllu, leave_out: pos/tr}
  wo: {text: &wo ud/UD_Wolof-WTB/wo_wtb-ud-train.conllu, leave_out: pos/wo}
  es: {text: &es ud/UD_Spanish-GSD/es_gsd-ud-dev.conllu, leave_out: pos/es}
  ru: {text: &ru ud/UD_Russian-GSD/ru_gsd-ud-dev.conllu, leave_out: pos/ru}
  te: {text: &te ud/UD_Telugu-MTG/te_mtg-ud-train.conllu, leave_out: pos/te}

tasks:
  pos:
    type: tagging
    label: upos
    data: &treebanks
      en: {train: *en, test: ud/UD_English-EWT/en_ewt-ud-test.conllu}
      fr: {train: *fr, test: ud/UD_French-Sequoia/fr_sequoia-ud-test.conllu}
      tr: {train: *tr, test: ud/UD_Turkish-IMST/tr_imst-ud-test.conllu}
      wo: {train: *wo, test: ud/UD_Wolof-WTB/wo_wtb-ud-test.conllu}
      es: {train: *es, test: ud/UD_Spanish-GSD/es_gsd-ud-test.conllu}
      ru: {train: *ru, test: ud/UD_Russian-GSD/ru_gsd-ud-test.conllu}
      te: {train: *te, test: ud/UD_Telugu-MTG/te_mtg-ud-test.conllu}
  trees: {type: parsing, data: *treebanks}

encoders:
  one: &small
    language: en
    objective: masked
    layers: 2
    width: 64
    tokens: 400000
    batch_tokens: 1024
    negatives: 256
    evaluations: 2
  two: {<<: *small, language: &two [en, fr], tokenizer: *vocabulary}
  four: {<<: *small, language: &four [en, fr, tr, wo], tokenizer: *vocabulary}
  seven: {<<: *small, language: &seven [en, fr, tr, wo, es, ru, te], tokenizer: *vocabulary}

finetuning:
  in-one: &tagger {encoders: one, task: pos, tokens: 120000, learning_rate: 0.005, noise: 0, lexicon: trained, evaluations: 1}
  in-two: {<<: *tagger, encoders: two, language: *two}
  in-four: {<<: *tagger, encoders: four, language: *four}
  in-seven: {<<: *tagger, encoders: seven, language: *seven}
  source: {<<: *tagger, encoders: seven, tokens: 40000, lexicon: frozen, sweep: {language: *seven}}

ranking: {finetuning: source, treebanks: trees}

report:
  title: More languages in one model, and the choice of a source
  notes:
    - The encoders have 2 layers of width 64, and were pretrained on 400,000 tokens.
    - The Turkish treebank is licensed under CC BY-NC-SA 4.0.
