# CoNLL-2000 chunking, from a third party's mirror, in columns: word, POS, chunk.

- credit: Tjong Kim Sang and Buchholz 2000; derived by program from treebank trees
  licence: None stated; Wall Street Journal text from the Penn Treebank
  folder: conll2000
  url: https://raw.githubusercontent.com/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/conll2000.zip
  members: conll2000
  files: |
    73b7b1e565fa75a1e22fe52ecdf41b6624d6f59dacb591d44252bf4d692b1628  test.txt
    82033cd7a72b209923a98007793e8f9de3abc1c8b79d646c50648eb949b87cea  train.txt
