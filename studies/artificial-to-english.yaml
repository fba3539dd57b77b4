# Which first language leaves a frozen encoder best able to model English?
# Ri and Tsuruoka (2022) and Papadimitriou and Jurafsky (2020), at a size that suits a laptop.
study: artificial-to-english
seeds: [0, 1, 2]
sources: [eltec, midi-nottingham, ptb]

languages:
  uniform: {generator: uniform, vocab_size: 2000, sentences: 50000}
  zipf: {generator: zipf, vocab_size: 2000, sentences: 50000}
  log-linear: {generator: log-linear, vocab_size: 2000, sentences: 50000}
  flat: {generator: flat, vocab_size: 2000, sentences: 50000}
  nesting: {generator: nesting, vocab_size: 2000, sentences: 50000}
  music: {text: "midi-nottingham/*.mid"}
  code: {text: python-stdlib, tokenizer: {type: word, vocab_size: 2000}}
  spanish:
    text: eltec/es/*.xml
    examples: sentences
    tokenizer: &words {type: word, vocab_size: 2000, lowercase: true, split_punctuation: true}
  english: {text: eltec/en/*.xml, examples: sentences, tokenizer: *words}
  ptb:
    text: {train: ptb/ptb.train.txt, dev: ptb/ptb.valid.txt, test: ptb/ptb.test.txt}
    keep_copies: true  # the official split, on which perplexities are published
    tokenizer: {type: word}

encoders:
  uniform: &small
    language: uniform
    layers: 2
    width: 64
    tokens: 1000000
    batch_tokens: 1024
    negatives: 256
  zipf: {<<: *small, language: zipf}
  log-linear: {<<: *small, language: log-linear}
  flat: {<<: *small, language: flat}
  nesting: {<<: *small, language: nesting}
  music: {<<: *small, language: music}
  code: {<<: *small, language: code}
  spanish: {<<: *small, language: spanish}
  english: {<<: *small, language: english}
  random: {layers: 2, width: 64, tokens: 0}

embeddings:
  frozen: &ptb
    encoders: [uniform, zipf, log-linear, flat, nesting, music, code, spanish, english, random]
    language: ptb
    init: random
    tokens: 1400000
    batch_tokens: 1024
    negatives: 256
  # Nothing frozen: on the random encoder this is training from scratch.
  unfrozen: {<<: *ptb, encoders: [random, nesting], freeze: nothing}

probes:
  context:
    type: context
    models: [uniform, zipf, log-linear, flat, nesting, music, code, spanish, english, random]
    tokens: 200000

report:
  notes:
    - The Penn Treebank has no open licence. The Nottingham tunes are under GPL-3.0.
