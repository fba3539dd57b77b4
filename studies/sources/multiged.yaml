# MultiGED-2023 grammatical error detection, in columns: token, c or i.

- credit: HSE University; Volodina et al. 2023
  licence: CC BY-SA 4.0
  folder: multiged/english
  url: https://raw.githubusercontent.com/spraakbanken/multiged-2023/ca393f19cc8a4af9c1101e6565992f81d5a9e7b8/english
  files: |
    bfbba6a99efcf3135704ad5f7e397456168863c211941027b1bc8fed1507c586  en_realec_dev.tsv

- credit: Boyd 2018; Volodina et al. 2023
  licence: CC BY-SA 4.0
  folder: multiged/german
  url: https://raw.githubusercontent.com/spraakbanken/multiged-2023/ca393f19cc8a4af9c1101e6565992f81d5a9e7b8/german
  files: |
    4f759001cf2f3e6cf75b6038722de3c8e9a0eab43536a55c072596d04db90573  de_falko-merlin_dev.tsv
    b8e88077316ef5bb6f33c6c817e420a569f2b671bbd7ae640f10fafb0c36ced0  de_falko-merlin_train.tsv
