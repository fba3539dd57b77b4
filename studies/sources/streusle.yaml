# STREUSLE supersenses, in CoNLL-U-Lex.

- credit: Schneider et al. 2018
  licence: Annotations CC BY-SA 4.0; text and POS redistributed by permission of Google and LDC
  folder: streusle/v4.7.1
  url: https://raw.githubusercontent.com/nert-nlp/streusle/9eb4fa91fce7edc28dcfb3761a81dbbd473de9a9/dev
  files: |
    ef5e72648b9c3673abeb15c4641a68f849e1d652bad3a6b15cca73124b1e5d46  streusle.ud_dev.conllulex

- credit: Schneider et al. 2018
  licence: Annotations CC BY-SA 4.0; text and POS redistributed by permission of Google and LDC
  folder: streusle/v4.7.1
  url: https://raw.githubusercontent.com/nert-nlp/streusle/9eb4fa91fce7edc28dcfb3761a81dbbd473de9a9/test
  files: |
    7d159c49a015214944eab3acbfe7b0aefaa112e0928500a3dada7a4cc1048a18  streusle.ud_test.conllulex
