# Which first language leaves a frozen encoder best able to model English?
# Ri and Tsuruoka (2022) and Papadimitriou and Jurafsky (2020), at a size that suits a laptop.
study: artificial-to-english
seeds: [0, 1, 2]
sources: [eltec, midi-nottingham, ptb, text-kyoto-wiki]

languages:
  zipf: &artificial {generator: zipf, vocab_size: 500, sentences: 30000}
  log-linear: {<<: *artificial, generator: log-linear}
  flat: {<<: *artificial, generator: flat}
  nesting: {<<: *artificial, generator: nesting}
  music: {text: "midi-nottingham/*.mid"}
  code: {text: python-stdlib, tokenizer: {type: word, vocab_size: 1000}}
  spanish: &novels
    text: eltec/es/*.xml
    examples: sentences
    held_out_bytes: 50000
    tokenizer: {type: word, vocab_size: 1000, lowercase: true, split_punctuation: true}
  japanese: {<<: *novels, text: text-kyoto-wiki/kyoto.ja.txt}  # read character by character
  ptb:
    # Training on the Treebank's dev part lets every lexicon converge. With 1,000 words, it has
    # about as many tokens for each word as the whole Treebank has.
    text: {train: ptb/ptb.valid.txt, test: ptb/ptb.test.txt}
    held_out: 0.1
    tokenizer: {type: word, vocab_size: 1000}

encoders:
  zipf: &small
    language: zipf
    layers: 2
    width: 64
    tokens: 600000
    batch_tokens: 512
    negatives: 128
    precondition: false
  log-linear: {<<: *small, language: log-linear}
  flat: {<<: *small, language: flat}
  nesting: {<<: *small, language: nesting}
  music: {<<: *small, language: music}
  code: {<<: *small, language: code}
  spanish: {<<: *small, language: spanish}
  japanese: {<<: *small, language: japanese}
  random: &random {layers: 2, width: 64, tokens: 0}
  # The starting scale alone: layers that do nothing, and about the scale of Xavier's rule.
  identity: {<<: *random, init_std: 0.000001}
  random-xavier: {<<: *random, init_std: 0.1}
  # PyTorch's standard layer at that scale, which we take to be the paper's.
  post-norm-random: &post {<<: *random, norm: post, positions: absolute, init_std: 0.1}
  post-norm-log-linear: {<<: [*small, *post], language: log-linear}

embeddings:
  frozen: &ptb
    encoders:
      [zipf, log-linear, flat, nesting, music, code, spanish, japanese,
       random, identity, random-xavier, post-norm-random, post-norm-log-linear]
    language: ptb
    init: random
    tokens: 1500000
    batch_tokens: 1024
    negatives: 256
    precondition: false
    learning_rate: 0.02
    schedule: inverse-sqrt
    warmup: 0.02
    evaluations: 30
    patience: 2
  # Nothing frozen: on the random encoder this is training from scratch.
  unfrozen: {<<: *ptb, encoders: [random], freeze: nothing, learning_rate: null}

probes:
  context:
    type: context
    models: [zipf, log-linear, flat, nesting, music, code, spanish, japanese, random]
    tokens: 100000

report:
  notes:
    - The Penn Treebank has no open licence. The Nottingham tunes are under GPL-3.0.
    - The Kyoto articles are under CC BY-SA 3.0.
