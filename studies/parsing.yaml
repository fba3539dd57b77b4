# Does masked pretraining on an artificial language help a frozen encoder to parse English?
study: parsing
seeds: [0, 1, 2]
sources: [eltec, ud]

languages:
  zipf: {generator: zipf, vocab_size: 2000, sentences: 50000}
  flat: {generator: flat, vocab_size: 2000, sentences: 50000}
  nesting: {generator: nesting, vocab_size: 2000, sentences: 50000}
  spanish:
    text: eltec/es/*.xml
    examples: sentences
    tokenizer: {type: word, vocab_size: 2000, lowercase: true, split_punctuation: true}
  en:  # only its tokenizer is used: the rows are learned with the parser
    text: ud/UD_English-EWT/en_ewt-ud-train.conllu
    tokenizer: {type: bpe, vocab_size: 4000}

tasks:
  trees:
    type: parsing
    data:
      en:
        train: ud/UD_English-EWT/en_ewt-ud-train.conllu
        dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu
        test: ud/UD_English-EWT/en_ewt-ud-test.conllu

encoders:
  zipf: &small
    language: zipf
    objective: masked
    layers: 2
    width: 64
    tokens: 1500000
    batch_tokens: 1024
    negatives: 256
    precondition: false
  flat: {<<: *small, language: flat}
  nesting: {<<: *small, language: nesting}
  spanish: {<<: *small, language: spanish}
  random: {objective: masked, layers: 2, width: 64, tokens: 0}

finetuning:
  frozen:
    encoders: [zipf, flat, nesting, spanish, random]
    task: trees
    lexicon: new
    freeze: encoder
  from-scratch: {encoders: [random], task: trees, lexicon: new}
