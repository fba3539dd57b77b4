# With store/, a study as format 1 wrote it. Every later version has to open both as they are.
study: format-1
seeds: [0]
store_dir: store

languages:
  alpha: {generator: grammar, seed: 1, vocab_size: 200, sentences: 200, dev_sentences: 20, test_sentences: 20}
  beta: {generator: grammar, seed: 2, vocab_size: 200, sentences: 200, dev_sentences: 20, test_sentences: 20}

tasks:
  pos:
    type: tagging
    label: upos
    data:
      alpha: {generated: {train: 60, dev: 10, test: 20}}
      beta: {generated: {test: 20}}

encoders:
  masked: {language: alpha, objective: masked, layers: 1, width: 16, heads: 2, max_length: 48, tokens: 10000, batch_tokens: 256}
  lstm: {language: alpha, architecture: lstm, layers: 1, width: 16, max_length: 48, tokens: 10000, batch_tokens: 256}

embeddings:
  graft: {encoders: [masked], language: beta, init: overlap, tokens: 10000, batch_tokens: 256}

finetuning:
  tagger: {encoders: [masked], task: pos, tokens: 20000, batch_tokens: 256, learning_rate: 0.01}
