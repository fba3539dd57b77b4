# Every transfer method beside plain zero-shot transfer and the swap, from English to French.
# The models are tiny and no setting is tuned: this compares methods, it does not rate them for
# large encoders.
study: methods
seeds: [0, 1, 2]
sources: [ud, xnli, pawsx, sib200, gum, dict-wiktionary]

languages:  # the second column holds a treebank's words, a hypothesis or a paraphrase
  en:
    text: [ud/UD_English-EWT/en_ewt-ud-train.conllu, xnli/*-en.tsv, pawsx/dev-en.tsv]
    <<: &columns {column: 2, header: false, tokenizer: {vocab_size: 3000}}
  fr:
    text: [ud/UD_French-Sequoia/fr_sequoia-ud-train.conllu, xnli/*-fr.tsv, pawsx/dev-fr.tsv]
    leave_out: pos/fr  # dev is held out of this treebank, which also repeats a few test sentences
    <<: *columns
  es:
    text: [ud/UD_Spanish-GSD/es_gsd-ud-dev.conllu, xnli/*-es.tsv, pawsx/dev-es.tsv]
    <<: *columns

tasks:
  pos:
    type: tagging
    label: upos
    data:
      en: &english {all: ud/UD_English-EWT/en_ewt-ud-dev.conllu, split: {dev: 0.1, test: 0.1}}
      es: {all: ud/UD_Spanish-GSD/es_gsd-ud-test.conllu, split: {dev: 0.1, test: 0.2}}
      fr:  # only `few-shot` reads its training labels
        all: ud/UD_French-Sequoia/fr_sequoia-ud-train.conllu
        split: {dev: 0.02, test: 0}
        test: ud/UD_French-Sequoia/fr_sequoia-ud-test.conllu
  relations: {type: tagging, label: deprel, data: {en: *english}}
  topics:
    type: classification
    label: category
    data:
      en: {train: sib200/eng_Latn/train.tsv, dev: sib200/eng_Latn/dev.tsv, test: sib200/eng_Latn/test.tsv}
      fr: {train: sib200/fra_Latn/train.tsv, dev: sib200/fra_Latn/dev.tsv, test: sib200/fra_Latn/test.tsv}
  genres:
    type: tagging
    label: upos
    data:
      news: {all: gum/dep/GUM_news_*.conllu}
      fiction: {all: gum/dep/GUM_fiction_*.conllu}
      conversation: {all: gum/dep/GUM_conversation_*.conllu}
  parallel:
    type: retrieval
    data:
      en: {dev: sib200/eng_Latn/dev.tsv}
      fr: {dev: sib200/fra_Latn/dev.tsv}

encoders:
  english: &small
    language: en
    objective: masked
    layers: 2
    width: 64
    tokens: 400000
    batch_tokens: 1024
    negatives: 256
    evaluations: 2
  joint: &joint {<<: *small, language: [en, fr, es], tokenizer: {vocab_size: 4000}, tokens: 1000000}
  # The same job under a second name, so that only `mad-x` meets the language adapters.
  adapted: *joint

embeddings:
  french:
    <<: &brief {tokens: 150000, batch_tokens: 1024, negatives: 256, evaluations: 2}
    encoders: english
    language: fr
    init: aligned
    dictionary: dict-wiktionary/french.txt
  en-adapter: &adapter
    <<: *brief
    encoders: adapted
    language: en
    init: keep
    freeze: [encoder, embeddings]
    adapters: 16
    tokens: 50000
  fr-adapter: {<<: *adapter, language: fr}

finetuning:
  plain: {<<: &pos {encoders: joint, task: pos, tokens: 50000, learning_rate: 0.005, noise: 0}, gap: parallel}
  swap: {<<: *pos, encoders: english, noise: 1}

  # Several languages or tasks.
  with-spanish: {<<: &two {<<: *pos, language: [en, es]}, sweep: {sampling: [size, 2, uniform]}}
  curriculum: {<<: *two, curriculum: [en, [en, es], es]}
  tag: {<<: *two, tag: true}
  two-tasks: {<<: *pos, task: [pos, relations]}
  uncertainty: {<<: *pos, task: [pos, relations], weighting: uncertainty}

  # What is shared and what is trained.
  frozen: {<<: *pos, sweep: {freeze: [attention, layer 1]}}
  unfreezing: {<<: *pos, unfreeze: 0.5}
  mad-x: {<<: *pos, encoders: adapted, lexicons: en-adapter, freeze: encoder, adapters: 16}
  private: {<<: *two, private: layer 2}

  # Staying close to the source.
  early-stopping: {<<: *pos, patience: 1, evaluations: 12}
  dropout: {<<: *pos, dropout: 0.3}
  anchor: {<<: *pos, anchor: 0.01}
  tying: {<<: *two, private: encoder, tying: 0.01}

  few-shot: {<<: *pos, language: [en, fr], sweep: {shots: [10, 100]}}

  # Instance transfer and feature transfer.
  translate-train:
    <<: *pos
    translate_train: &words {language: fr, dictionary: dict-wiktionary/french.txt}
    gap: parallel
  translate-test: {<<: *pos, translate_test: *words}
  x-mixup: {<<: *pos, translate_train: *words, mixup: 1, gap: parallel}
  adversary: {<<: *pos, adversary: {languages: fr}, gap: parallel}

  # Translations of whole sentences, which only a classifier can use.
  plain-topics: &topics {<<: *pos, task: topics, tokens: 80000, lexicon: trained}
  human-train: {<<: *topics, translate_train: {language: fr, parallel: fr}}
  human-test: {<<: *topics, translate_test: {language: fr, parallel: en}}
  t5-train:
    <<: *topics
    translate_train:
      language: fr
      model: google-t5/t5-small
      revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
      prompt: "translate English to French: "

  # Domains.
  news: &news {<<: *pos, task: genres, language: news}
  news-adversary: {<<: *news, adversary: {languages: [fiction, conversation]}}
  news-fiction: {<<: *news, language: [news, fiction], tag: true}

report:
  title: Transfer methods, from English to French
  baseline: [plain, plain-topics, news]
  notes:
    - The encoders have 2 layers of width 64, and were pretrained on at most a million tokens.
    - XNLI is licensed under CC BY-NC 4.0, and some of GUM's texts under CC BY-NC-SA.
