# LSTMs against Transformers with as many parameters, frozen and reused for English.
study: lstm
seeds: [0, 1, 2]
sources: [eltec, ptb]

languages:
  flat: {generator: flat, vocab_size: 2000, sentences: 50000}
  nesting: {generator: nesting, vocab_size: 2000, sentences: 50000}
  parentheses: {generator: nesting, pairs: identical, vocab_size: 1000, sentences: 50000}
  spanish:
    text: eltec/es/*.xml
    examples: sentences
    tokenizer: {type: word, vocab_size: 2000, lowercase: true, split_punctuation: true}
  ptb:
    text: {train: ptb/ptb.train.txt, dev: ptb/ptb.valid.txt, test: ptb/ptb.test.txt}
    keep_copies: true  # the official split, on which perplexities are published
    tokenizer: {type: word}

encoders:
  transformer-nesting: &small
    language: nesting
    layers: 2
    width: 64
    tokens: 1000000
    batch_tokens: 1024
    negatives: 256
    precondition: false
  transformer-flat: {<<: *small, language: flat}
  transformer-spanish: {<<: *small, language: spanish}
  transformer-random: {layers: 2, width: 64, tokens: 0}
  lstm-nesting: {<<: *small, architecture: lstm}
  lstm-parentheses: {<<: *small, architecture: lstm, language: parentheses}
  lstm-flat: {<<: *small, architecture: lstm, language: flat}
  lstm-spanish: {<<: *small, architecture: lstm, language: spanish}
  lstm-random: {layers: 2, width: 64, tokens: 0, architecture: lstm}

embeddings:
  frozen: &ptb
    encoders:
      [transformer-nesting, transformer-flat, transformer-spanish, transformer-random,
       lstm-nesting, lstm-parentheses, lstm-flat, lstm-spanish, lstm-random]
    language: ptb
    init: random
    tokens: 1400000
    batch_tokens: 1024
    negatives: 256
    precondition: false
  unfrozen: {<<: *ptb, encoders: [transformer-random, lstm-random], freeze: nothing}

report:
  notes: The Penn Treebank has no open licence.
