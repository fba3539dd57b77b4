# Ready English models, grafted into six languages from parallel text and a word list, beside what
# a user could do instead. About 3.5 hours of one core without bf16.
study: grafts
seeds: [0]
sources: [tatoeba, tatoeba-zh, ntrex, text-kyoto-wiki, dict-wiktionary, conll2002, xnli, pawsx, xquad, sib200, ud, eltec]

# Raw text is for `wechsel`, `focus` and the graft from text alone.
languages:
  en: {text: "eltec/en/*.xml", examples: sentences}
  es: {text: "eltec/es/*.xml", examples: sentences, tokenizer: {vocab_size: 20000}}
  zh: {text: tatoeba-zh/cmn.txt, format: tsv, header: [en, text], quoting: false, leave_out: [xnli]}
  tr: {text: ntrex/newstest2019-ref.tur.txt, examples: sentences}
  ru: {text: ntrex/newstest2019-ref.rus.txt, examples: sentences}
  wo: {text: ntrex/newstest2019-ref.wol.txt, examples: sentences}

tasks:
  xnli:
    type: classification
    data:
      es: {test: {files: xnli/test-es.tsv, header: [text, text_pair], lines: {label: xnli/test-labels.txt}}}
      zh: {test: {files: xnli/test-zh.tsv, header: [text, text_pair], lines: {label: xnli/test-labels.txt}}}
  pawsx:  # Its English dev set is trained on, so that set's translations cannot be scored.
    type: classification
    columns: {text: sentence1, text_pair: sentence2}
    data:
      en: {train: {files: pawsx/dev-en.tsv, header: [sentence1, sentence2, label]}}
      zh: {test: pawsx/tsv_files/test-00000-of-00001.tsv}
  xquad:
    type: qa
    data:
      es: {test: xquad/xquad.es.json}
  conll:
    type: tagging
    columns: {words: 1, label: 3}
    data:
      es: {test: conll2002/esp.testb}
  sib:
    type: classification
    label: category
    data:
      en: {train: sib200/eng_Latn/train.tsv, dev: sib200/eng_Latn/dev.tsv, test: sib200/eng_Latn/test.tsv}
      es: {test: sib200/spa_Latn/test.tsv}
      tr: {test: sib200/tur_Latn/test.tsv}
      ru: {test: sib200/rus_Cyrl/test.tsv}
      wo: {test: sib200/wol_Latn/test.tsv}
  pud:
    type: retrieval
    data:
      en: {test: ud/UD_English-PUD/en_pud-ud-test.conllu}
      es: {test: ud/UD_Spanish-PUD/es_pud-ud-test.conllu}
  pos:
    type: tagging
    label: upos
    data:
      en: {train: ud/UD_English-EWT/en_ewt-ud-train.conllu, dev: ud/UD_English-EWT/en_ewt-ud-dev.conllu}
      es: {test: ud/UD_Spanish-GSD/es_gsd-ud-test.conllu}
      zh: {test: ud/UD_Chinese-GSD/zh_gsd-ud-test.conllu}
      ja: {test: ud/UD_Japanese-GSD/ja_gsd-ud-test.conllu}

encoders:
  nli: {pretrained: cross-encoder/nli-MiniLM2-L6-H768, revision: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d, language: en}
  squad: {pretrained: distilbert/distilbert-base-cased-distilled-squad, revision: 564e9b582944a57a3e586bbb98fd6f0a4118db7f, language: en}
  ner: {pretrained: dslim/bert-base-NER, revision: d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc, language: en}
  minilm: {pretrained: sentence-transformers/all-MiniLM-L6-v2, revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41, language: en}
  multilingual:
    pretrained: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
    language: en

embeddings:
  es: &es
    encoders: [nli, squad, ner, minilm]
    language: es
    init: translations
    text: false
    parallel: &es-pairs
      - tatoeba/spa.txt
      - {l1: &news ntrex/newstest2019-src.eng.txt, l2: ntrex/newstest2019-ref.spa.txt}
    dictionary: dict-wiktionary/spanish.txt
  es-fewer: {<<: *es, encoders: [nli, minilm], sweep: {pairs: [2000, 10000]}}
  # In these the pairs serve the check alone.
  es-list: {<<: *es, encoders: [nli, minilm], pairs: 0}
  es-text: {encoders: [nli, minilm], language: es, init: translations, parallel: *es-pairs, pairs: 0}
  es-other: {encoders: [nli, squad, ner, minilm], language: es, parallel: *es-pairs, dictionary: dict-wiktionary/spanish.txt, <<: &other {tokens: 0, sweep: {init: [wechsel, focus]}}}
  zh:
    encoders: [nli, squad]
    language: zh
    init: translations
    text: false
    parallel: &zh-pairs
      - tatoeba-zh/cmn.txt
      - {l1: *news, l2: ntrex/newstest2019-ref.zho-CN.txt}
    dictionary: dict-wiktionary/chinese.txt
  zh-other: {encoders: [squad], language: zh, parallel: *zh-pairs, dictionary: dict-wiktionary/chinese.txt, <<: *other}
  ja:
    encoders: [squad]
    language: ja
    init: translations
    parallel:
      - {l1: text-kyoto-wiki/kyoto.en.txt, l2: text-kyoto-wiki/kyoto.ja.txt}
      - {l1: *news, l2: ntrex/newstest2019-ref.jpn.txt}
    dictionary: dict-wiktionary/japanese.txt
  tr:
    <<: &tr {encoders: [minilm], language: tr, parallel: {l1: *news, l2: ntrex/newstest2019-ref.tur.txt}, dictionary: dict-wiktionary/turkish.txt}
    init: translations
    text: false
  tr-other: {<<: [*tr, *other]}
  ru:
    <<: &ru {encoders: [minilm], language: ru, parallel: {l1: *news, l2: ntrex/newstest2019-ref.rus.txt}, dictionary: dict-wiktionary/russian.txt}
    init: translations
    text: false
  ru-other: {<<: [*ru, *other]}
  wo:
    <<: &wo {encoders: [minilm], language: wo, parallel: {l1: *news, l2: ntrex/newstest2019-ref.wol.txt}, dictionary: dict-wiktionary/wolof.txt}
    init: translations
    text: false
  wo-other: {<<: [*wo, *other]}

finetuning:
  inference: &inference {encoders: [nli], task: xnli, tokens: 0}
  paraphrases: &paraphrases {encoders: [nli], task: pawsx, tokens: 220000, evaluations: 1}
  answers: &answers {encoders: [squad], task: xquad, tokens: 0}
  names: &names {encoders: [ner], task: conll, tokens: 0}
  topics: &topics {encoders: [minilm, multilingual], task: sib, freeze: encoder}
  search: {encoders: [minilm, multilingual], task: pud}
  tags: &tags {encoders: [squad], task: pos, tokens: 250000, evaluations: 1}

  # Word by word, with the same alignments as the grafts have.
  inference-words: {<<: *inference, translate_test: [&es-words {language: es, embeddings: es}, &zh-words {language: zh, embeddings: zh}]}
  paraphrases-words: {<<: *paraphrases, translate_test: *zh-words}
  answers-words: {<<: *answers, translate_test: *es-words}
  names-words: {<<: *names, translate_test: *es-words}
  topics-words:
    <<: *topics
    encoders: [minilm]
    translate_test: [*es-words, {language: tr, embeddings: tr}, {language: ru, embeddings: ru}, {language: wo, embeddings: wo}]
  tags-words: {<<: *tags, translate_test: [*es-words, *zh-words, {language: ja, embeddings: ja}]}
