# Which layer transfers best, in an LSTM and in a Transformer (Liu et al. 2019). The two have equally
# many parameters, and are pretrained on the same tokens.

study: probing-layers
seeds: [0, 1, 2]
sources: [ud, wikitext-2]

languages:
  en:
    text: {train: wikitext-2/train.txt, dev: wikitext-2/valid.txt, test: wikitext-2/test.txt}
    tokenizer: {vocab_size: 4000}

tasks:
  pos:
    type: tagging
    label: upos
    data: &ewt
      en:
        train: ud/UD_English-EWT/en_ewt-ud-train.conllu
        dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu
        test: ud/UD_English-EWT/en_ewt-ud-test.conllu
  arcs: {type: arcs, predict: existence, data: *ewt}
  arc-labels: {type: arcs, data: *ewt}

encoders:
  transformer: &small
    {language: en, layers: 4, width: 64, max_length: 64, tokens: 1200000, batch_tokens: 1024, negatives: 256, precondition: false, evaluations: 1}
  lstm: {<<: *small, architecture: lstm}

probes:
  syntax: {models: [transformer, lstm], tasks: [pos, arcs, arc-labels], train_words: 30000, min_steps: 300}
  next-token: {type: language_model, models: [transformer, lstm], tokens: 30000, vocab_size: 300}
