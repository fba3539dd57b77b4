# A multilingual model, grafted into a language that it lacks (Wolof) and one that it has (Korean),
# beside the unadapted model and small models trained from scratch on the same text.
# A graft can harm a language that the model reads: keep it only if it passes the meaning check.
study: adaptation
seeds: [0, 1, 2]
sources: [ntrex, dict-wiktionary, sib200, ud]
export: none

languages:
  wo: {text: &wo ntrex/newstest2019-ref.wol.txt, examples: sentences, tokenizer: &own {vocab_size: 3000}}
  ko: {text: &ko ntrex/newstest2019-ref.kor.txt, examples: sentences, tokenizer: *own}

tasks:
  search:
    type: retrieval
    data:
      en: &en-test {test: sib200/eng_Latn/test.tsv}
      wo: &wo-test {test: sib200/wol_Latn/test.tsv}
      ko: &ko-test {test: sib200/kor_Hang/test.tsv}
  topics:  # with English labels alone
    type: classification
    label: category
    data:
      en: {train: sib200/eng_Latn/train.tsv, dev: sib200/eng_Latn/dev.tsv}
      wo: *wo-test
      ko: *ko-test
  own-topics:  # the same sentences, for models that read no English
    type: classification
    label: category
    data:
      wo: {<<: *wo-test, train: sib200/wol_Latn/train.tsv, dev: sib200/wol_Latn/dev.tsv}
      ko: {<<: *ko-test, train: sib200/kor_Hang/train.tsv, dev: sib200/kor_Hang/dev.tsv}
  pos:  # One small file is divided, as in a language with few labels.
    type: tagging
    label: upos
    data:
      wo: {all: ud/UD_Wolof-WTB/wo_wtb-ud-test.conllu, split: &shares {dev: 0.1, test: 0.4}}
      ko: {all: ud/UD_Korean-GSD/ko_gsd-ud-test.conllu, split: *shares}

encoders:
  multilingual:
    pretrained: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
    language: en  # the one that is translated from
  scratch-wo: &scratch {language: wo, objective: masked, attention_init: local, layers: 2, width: 64, tokens: 600000, batch_tokens: 1024, learning_rate: 0.01, negatives: 256, precondition: false, evaluations: 1}
  scratch-ko: {<<: *scratch, language: ko}

embeddings:
  wolof:
    <<: &graft {encoders: multilingual, init: translations, text: false}
    language: wo
    parallel: {l1: &en ntrex/newstest2019-src.eng.txt, l2: *wo}
    dictionary: dict-wiktionary/wolof.txt
  korean: {<<: *graft, language: ko, parallel: {l1: *en, l2: *ko}, dictionary: dict-wiktionary/korean.txt}

finetuning:
  search: {encoders: multilingual, task: search}
  # One head for each seed serves both languages, with and without a graft.
  head: {encoders: multilingual, task: topics, freeze: encoder, tokens: 35000, batch_tokens: 512, learning_rate: 0.01, noise: 0, dropout: 0, evaluations: 1}
  classifier: &whole {encoders: [scratch-wo, scratch-ko], task: own-topics, lexicon: trained, tokens: 150000, batch_tokens: 512, learning_rate: 0.003, noise: 0}
  tagger: {<<: *whole, encoders: scratch-wo, task: pos, tokens: 80000}

probes:  # Wolof alone, to spare a CPU
  unadapted: {models: multilingual, tasks: pos, languages: wo, subword: mean}
  grafted: {models: multilingual/wolof, tasks: pos, subword: mean}

report:
  title: A multilingual model in Wolof and Korean
