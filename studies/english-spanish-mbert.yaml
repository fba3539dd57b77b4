# The upper anchor for english-spanish.yaml: a model that has seen Spanish, with no swap.
study: english-spanish-mbert
seeds: [0]
sources: [ud]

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
  mbert:
    pretrained: google-bert/bert-base-multilingual-cased
    revision: 3f076fdb1ab68d5b2880cb87a0886f315b8146f8
    language: [en, es]

finetuning:  # a quarter of a pass, to spare a CPU
  tagger: {encoders: [mbert], task: pos, tokens: 60000, batch_tokens: 512, noise: 0, evaluations: 1}
