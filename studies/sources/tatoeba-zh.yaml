# English-Chinese pairs from Tatoeba, exported by manythings.org, from a third party's mirror:
# English, a tab, Chinese in simplified or traditional characters.

- credit: Tatoeba contributors (tatoeba.org); manythings.org/anki
  licence: CC BY 2.0 (according to the original publisher)
  folder: tatoeba-zh
  url: https://raw.githubusercontent.com/jayeew/MachineTranslation-Transformer/914d92902a587a7e6af61984bc4c757378d76b57
  files: |
    d6f0916ed3f036b8e1ec37619136f0a0f7ad74a9561b4d48df7a157194c7bb6b  cmn.txt
