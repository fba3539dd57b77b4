# Event factuality judgements ("It Happened" v2), and the UD English 1.2 sentences they refer to.

- credit: Rudinger, White, Van Durme 2018 (crowd workers)
  licence: CC BY-SA 4.0
  folder: uds-ih2
  url: https://raw.githubusercontent.com/decompositional-semantics-initiative/decompositional-semantics-initiative.github.io/66e2685547d12e1e37cb04904641e811f87a550f/projects/factuality/factuality_eng_udewt.tar.gz
  members: ""
  files: |
    379382993b0c95aa684a4e87fddc806a3dfc549778710fff8ccf1cac85fffc05  it-happened_eng_ud1.2_07092017.tsv

- credit: Silveira, Dozat, Manning, Schuster et al.
  licence: CC BY-SA 4.0
  folder: uds-ih2
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/17a19823d04bf078e8a9be532118fe0ff1011934
  files: |
    679dcc500e4a8a5cf13853928d5185580d087d4266a96069a1ee89c6116cfa27  en-ud-dev.conllu
    369f2b77ce7f625251aeedd7e362e1aa503f14b956fa5ece9cb1b51036394919  en-ud-test.conllu
