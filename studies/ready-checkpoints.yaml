# Checks the task code against checkpoints whose scores are known. Nothing is trained.
study: ready-checkpoints
seeds: [0]
sources: [xquad, xnli]

tasks:
  qa:
    type: qa
    data:
      en: {test: xquad/xquad.en.json}  # drawn from SQuAD v1.1 dev
  nli:
    type: classification
    data:
      en:
        all:
          files: xnli/test-en.tsv
          header: [text, text_pair]
          lines: {label: xnli/test-labels.txt}
        # A random fifth of XNLI's test set, to spare a CPU. Write `test:` for `all:` and
        # remove this line to score all of it.
        split: {test: 0.2, dev: 0.01}

encoders:
  distilbert-squad:
    pretrained: distilbert/distilbert-base-cased-distilled-squad
    revision: 564e9b582944a57a3e586bbb98fd6f0a4118db7f
    language: en
  roberta-mnli:
    pretrained: FacebookAI/roberta-large-mnli
    revision: 2a8f12d27941090092df78e4ba6f0928eb5eac98
    language: en

finetuning:
  answers: {encoders: [distilbert-squad], task: qa, tokens: 0}
  inference: {encoders: [roberta-mnli], task: nli, tokens: 0}
