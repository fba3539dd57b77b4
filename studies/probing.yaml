# What each layer of BERT and GPT-2 holds: the tasks of Liu et al. (2019), on open data.
# docs/probing.md says where a task stands in for licensed data.
#
# Licences: CoNLL-2000 is Wall Street Journal text with no stated licence, and some GUM texts are
# for non-commercial use only.

study: probing
seeds: [0]
sources: [ud, gum, pmb, streusle, uds-ih2, conll2000, uner, multiged]

tasks:
  word-classes:
    type: tagging
    label: upos
    data: &ewt
      en:
        train: ud/UD_English-EWT/en_ewt-ud-train.conllu
        dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu
        test: ud/UD_English-EWT/en_ewt-ud-test.conllu
  arc-labels: {type: arcs, data: *ewt}
  arcs: {type: arcs, predict: existence, data: *ewt}
  semantic-arc-labels: {type: arcs, graph: enhanced, data: *ewt}
  semantic-arcs: {type: arcs, graph: enhanced, predict: existence, data: *ewt}
  conjuncts: {type: conjuncts, data: *ewt}
  factuality:
    type: factuality
    judgements: uds-ih2/it-happened_eng_ud1.2_07092017.tsv
    added_sentences: [11465]
    data:
      en:
        train: ud/UD_English-EWT/en_ewt-ud-train.conllu
        dev: uds-ih2/en-ud-dev.conllu
        test: uds-ih2/en-ud-test.conllu

  # Data given as `all` is divided by document: a tenth each for dev and test, unless `split` says
  # otherwise. Such scores are not comparable with those on the publishers' splits.
  parent: {type: constituents, ancestor: 1, data: &trees {en: {all: "gum/const/*.ptb"}}}
  grandparent: {type: constituents, ancestor: 2, data: *trees}
  great-grandparent: {type: constituents, ancestor: 3, data: *trees}
  coreference: {type: coreference, data: {en: {all: "gum/dep/*.conllu"}}}

  semantic-tags:
    type: tagging
    columns: {words: 1, label: 4}
    label_case: keep
    data: &pmb
      en: {train: pmb/en/train.conll, dev: pmb/en/dev.conll, test: pmb/en/test.conll}
  supertags: {type: tagging, columns: {words: 1, label: 5}, label_case: keep, data: *pmb}

  # STREUSLE and Universal NER: the publishers' dev set is divided into train and dev.
  adposition-role:
    type: adpositions
    supersense: role
    data: &streusle
      en:
        all: streusle/v4.7.1/streusle.ud_dev.conllulex
        split: {dev: 0.2, test: 0}
        test: streusle/v4.7.1/streusle.ud_test.conllulex
  adposition-function: {type: adpositions, supersense: function, data: *streusle}
  entities:
    type: tagging
    columns: {words: 2, label: 3}
    data:
      en: {all: uner/en_ewt-ud-dev.iob2, split: {dev: 0.2, test: 0}, test: uner/en_ewt-ud-test.iob2}

  chunks:
    type: tagging
    columns: {words: 1, label: 3}
    data: {en: {train: conll2000/train.txt, test: conll2000/test.txt}}
  errors:
    type: tagging
    columns: {words: 1, label: 2}
    positive_label: i
    data: {en: {all: multiged/english/en_realec_dev.tsv}}

encoders:
  bert: {pretrained: google-bert/bert-base-cased, language: en}
  gpt2: {pretrained: openai-community/gpt2, language: en}

probes:
  ewt:
    models: [bert]
    tasks: &ewt-tasks
      - word-classes
      - factuality
      - conjuncts
      - arcs
      - arc-labels
      - semantic-arcs
      - semantic-arc-labels
  # With some 50 classes, half the default rate did better on dev.
  ewt-slower: {models: [bert], tasks: [arc-labels], learning_rate: 0.002, epochs: 4}
  # Encoding is most of the cost. Remove `train_words` to train on the whole of these sets; until
  # then GPT-2 has a fifth of BERT's training data on EWT.
  ewt-sampled: {models: [gpt2], train_words: 40000, tasks: *ewt-tasks}
  sampled:
    models: [bert, gpt2]
    train_words: 40000
    tasks:
      - supertags
      - parent
      - grandparent
      - great-grandparent
      - semantic-tags
      - adposition-role
      - adposition-function
      - chunks
      - entities
      - errors
      - coreference
