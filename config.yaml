# The built-in study. Every language in it is generated, so it needs no data and no download.
# Give your own with `snakemake --cores 2 --configfile my-study.yaml`; docs/config.md lists every key.
study: builtin
seeds: [0, 1, 2]

languages:
  # Artificial source languages: brackets that nest, and tokens with no structure at all.
  nesting: {generator: nesting, vocab_size: 500, sentences: 20000}
  uniform: {generator: uniform, vocab_size: 500, sentences: 20000}
  # Sister languages with gold labels. A fifth of their words are spelt alike.
  alpha: {generator: grammar, seed: 1, sentences: 50000}
  beta: {generator: grammar, seed: 2, sentences: 50000, adjective: after}

tasks:
  pos:
    type: tagging
    label: upos
    data:
      alpha: generated
      beta: {generated: {test: 500}}  # beta has no training labels

encoders:  # stage pretrain
  nested: {language: nesting, objective: causal, layers: 2, width: 64, tokens: 250000, batch_tokens: 1024}
  unstructured: {language: uniform, objective: causal, layers: 2, width: 64, tokens: 250000, batch_tokens: 1024}
  sister: {language: alpha, objective: masked, layers: 2, width: 64, tokens: 400000, batch_tokens: 1024}

embeddings:  # stage embed: a new lexicon on a frozen encoder
  relearned: {encoders: [nested, unstructured], language: beta, init: random, tokens: 120000, batch_tokens: 1024}
  grafted: {encoders: [sister], language: beta, init: overlap, tokens: 250000, batch_tokens: 1024}

finetuning:  # stage finetune; the swap of `grafted` into `tagger` follows by itself
  tagger: {encoders: [sister], task: pos, tokens: 100000}

probes:  # stage probe
  layers: {models: [sister], tasks: [pos]}
  context: {type: context, models: [nested, unstructured], tokens: 120000}
