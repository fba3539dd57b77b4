# Universal NER, in IOB2 columns.

- credit: Mayhew et al. 2024
  licence: CC BY-SA 4.0
  folder: uner
  url: https://raw.githubusercontent.com/UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4
  files: |
    0cafd881cf31d39897b6d588420fab8fbbe4423d271725c59921ac9dd49c0713  en_ewt-ud-dev.iob2
    821ad826d5f503ac03b4edc3fbc2174f21fbb005ec25863caf2051c434616d6e  en_ewt-ud-test.iob2

- credit: Mayhew et al. 2024
  licence: CC BY-SA 3.0
  folder: uner
  url: https://raw.githubusercontent.com/UniversalNER/UNER_English-PUD/07ea0553144e3fcf3d6633efe2a075b725a0d262
  files: |
    71fc0e18011e930f9a1a2fb68089d732eb2035a5840677d300626c8a1dedd2fb  en_pud-ud-test.iob2

- credit: Mayhew et al. 2024
  licence: CC BY-SA 3.0
  folder: uner
  url: https://raw.githubusercontent.com/UniversalNER/UNER_German-PUD/47eb039b6d80079b280ba70efe4136413fb7af9c
  files: |
    352c09251cf1c376d2786261813041c976c1aa7ce9bcf78388a4342a30bd00d4  de_pud-ud-test.iob2

- credit: Mayhew et al. 2024
  licence: CC BY-SA 3.0
  folder: uner
  url: https://raw.githubusercontent.com/UniversalNER/UNER_Chinese-PUD/647ba53747e1aa1818541965db99a0196440b7d2
  files: |
    c7549cf2ece208ec0068a1b71bc40eec4e562579738a45b0ad7ea33482e787c4  zh_pud-ud-test.iob2
