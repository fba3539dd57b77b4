# Dictionaries from English, scraped from Wiktionary: English, a tab, the translation.

- credit: Minixhofer et al. 2022; Wiktionary authors
  licence: Repository MIT; Wiktionary content CC BY-SA 3.0 (according to the original publisher)
  folder: dict-wiktionary
  url: https://raw.githubusercontent.com/CPJKU/wechsel/395e3d446ecc1f000aaf4dea2da2003d16203f0b/dicts/data
  files: |
    226db3e2f09e0dd9de6ec471fa87c3fbad67e65ed15be451178f5cdc44f80fb4  chinese.txt
    62b8784d5890ac3aeb22f918f6f67d5ae17ceecccbc25515167dc560e5de53a8  french.txt
    dee339e15c6e6e521c9eff3c71262f8cc33d4c88838e6d40be0ccf3ddd6e112e  japanese.txt
    c1ef6cf2a9989d2297c5da91787cb5d48c6386d93e4ee6cbd64e5980fba5a323  korean.txt
    e6e17636232b1e9222ef99b857be5c804dccf299d125b9cf0f39647db1415f4c  russian.txt
    13b8dce5adb07bee14d8ed7bff53a569a80060043f86f57a67e40963a5796680  spanish.txt
    211ddb26700cf458ceeadb52505d4575b6061bc7b69d3a0efb4299bf45f0d942  telugu.txt
    8b540ea1a31df10ce5727cefa7de1489faa5c4efa892d999837f8c34c828e50f  turkish.txt
    720351b890ff61e4c96b8206db4ea19479fd9d4f92e97f3965ce7e39d4647864  wolof.txt
