# CoNLL-2002 Spanish named entities, from a third party's mirror, in columns: word, POS, tag.
# esp.testa is the dev set and esp.testb the test set.

- credit: Tjong Kim Sang 2002; TALP (UPC) and CLiC (UB)
  licence: None stated; news text from EFE
  folder: conll2002
  url: https://raw.githubusercontent.com/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/conll2002.zip
  members: conll2002
  encoding: latin-1
  files: |
    85c17793b77881c53d19017d9d0f1e6fb98b7ddcab54a5f24b05ed1793103c87  esp.testa
    1f8f7a392c6d4979a5592a5794eed43d7869b46da6851bbcde99714149f1d016  esp.testb
