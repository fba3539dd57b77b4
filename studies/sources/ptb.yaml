# The language-modelling split of the Penn Treebank, from a third party's mirror.

- credit: Marcus et al. 1993; preprocessed by Tomáš Mikolov
  licence: No open licence. Derived from Wall Street Journal text in the LDC Penn Treebank; widely copied, with no known grant to redistribute
  folder: ptb
  url: https://raw.githubusercontent.com/timbmg/RNNLM/e26dff5d8f4b5d07ee459f192ee2131923d7584f/data/ptb.zip
  members: ""
  files: |
    dd65dff31e70846b2a6030a87482edcd5d199130cdcfa1f3dccbb033728deee0  ptb.test.txt
    fcea919f6cf83f35d4d00c6cbf08040d13d4155226340912e2fef9c9c4102cbf  ptb.train.txt
    c9fe6985fe0d4ccb578183407d7668fc6066c20700cb4cf87d8ff1cc34df1bf2  ptb.valid.txt
