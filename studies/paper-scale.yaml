# Ri and Tsuruoka (2022) at its published size: 3 pretraining seeds by 3 L2 seeds. It needs GPUs.
# We have run it for a few steps only, on local text.
#
# UNCONFIRMED marks a setting that we could not check against the paper or its code.
study: paper-scale
seeds: [0, 1, 2]
sources: [ptb]

languages:
  # 16,000 types, as in the authors' configs. The paper may give 32,000: UNCONFIRMED.
  uniform: &artificial {generator: uniform, vocab_size: 16000, sentences: 12800000}
  zipf: {<<: *artificial, generator: zipf}
  log-linear: {<<: *artificial, generator: log-linear}
  flat: {<<: *artificial, generator: flat}
  nesting: {<<: *artificial, generator: nesting}
  flat-parentheses: {<<: *artificial, generator: flat, pairs: identical, vocab_size: 8000}
  nesting-parentheses: {<<: *artificial, generator: nesting, pairs: identical, vocab_size: 8000}
  # The authors' dumps and samples are UNCONFIRMED, and so are their word splitters (Moses, MeCab).
  # Here punctuation is split off, and Japanese is read character by character.
  english: &wikipedia
    text: "hf://datasets/wikimedia/wikipedia/20231101.en/train-0000[0-4]-*.parquet"
    examples: sentences
    tokenizer: {type: word, vocab_size: 16000, split_punctuation: true}
  spanish: {<<: *wikipedia, text: "hf://datasets/wikimedia/wikipedia/20231101.es/train-0000[0-4]-*.parquet"}
  japanese: {<<: *wikipedia, text: "hf://datasets/wikimedia/wikipedia/20231101.ja/train-0000[0-2]-*.parquet"}
  ptb:
    text: {train: ptb/ptb.train.txt, dev: ptb/ptb.valid.txt, test: ptb/ptb.test.txt}
    keep_copies: true  # the official split, on which perplexities are published
    tokenizer: {type: word}

encoders:
  uniform: &published
    language: uniform
    layers: 3
    width: 300
    heads: 4  # UNCONFIRMED
    feed_forward: 600  # UNCONFIRMED
    positions: absolute  # UNCONFIRMED
    tokens: 300000000  # one pass over 12.8M sentences
    <<: &recipe  # all UNCONFIRMED
      optimiser: adamw
      schedule: inverse-sqrt
      warmup: 0.04  # 4,000 of 100,000 updates
      learning_rate: 0.0009  # the peak of Noam's schedule at this width and warm-up
      batch_tokens: 3000  # 128 sentences
      negatives: 0
      precondition: false
      dropout: 0.1
      clip: 0.25
  zipf: {<<: *published, language: zipf}
  log-linear: {<<: *published, language: log-linear}
  flat: {<<: *published, language: flat}
  nesting: {<<: *published, language: nesting}
  flat-parentheses: {<<: *published, language: flat-parentheses}
  nesting-parentheses: {<<: *published, language: nesting-parentheses}
  english: {<<: *published, language: english}
  spanish: {<<: *published, language: spanish}
  japanese: {<<: *published, language: japanese}
  random: {<<: *published, language: null, tokens: 0}

embeddings:
  frozen: &ptb
    encoders:
      [uniform, zipf, log-linear, flat, nesting, flat-parentheses, nesting-parentheses,
       english, spanish, japanese, random]
    language: ptb
    init: random
    repeats: 3
    <<: *recipe
    # The number of passes and the stopping rule are UNCONFIRMED. Dev is scored after each pass.
    tokens: 100000000
    warmup: 0.12  # 4,000 updates
    evaluations: 100
    patience: 5
  from-scratch: {<<: *ptb, encoders: [random], freeze: nothing}

report:
  notes: The Penn Treebank has no open licence. Wikipedia is under CC BY-SA.
