# Universal Dependencies treebanks, in CoNLL-U. The PUD treebanks are parallel.

- credit: Silveira, Dozat, Manning, Schuster et al.
  licence: CC BY-SA 4.0
  folder: ud/UD_English-EWT
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/4c89b5833a70aa5ed3a00bad2f23f57992cc7df8
  files: |
    531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6  en_ewt-ud-dev.conllu
    e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd  en_ewt-ud-test.conllu
    3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b  en_ewt-ud-train.conllu

- credit: Ballesteros, Martínez Alonso, McDonald, Pascual et al.
  licence: CC BY-SA 4.0
  folder: ud/UD_Spanish-GSD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Spanish-GSD/85cc9ba98d7e91b536e5c3da2956e8c2f818ad1f
  files: |
    d5018974cb6a4adb03435f76ac4914a388f4fc763b35b6c4a6a2dc27874b0dff  es_gsd-ud-dev.conllu
    37612cb7cc13eab62e6f95b06504a31f252ecc56acb52a06d142bf872318b872  es_gsd-ud-test.conllu

- credit: Martínez Alonso, Zeman
  licence: GNU GPL 3.0
  folder: ud/UD_Spanish-AnCora
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Spanish-AnCora/5e396f2298377c67411ec2362976148d1b6ddde6
  files: |
    d6d7d2fa224999add811edad64af304e4e2e72663880b220d4827fe931fdc192  es_ancora-ud-dev.conllu
    2d36069ac0d15570891cbf4766ca635060e176014db1ee8e40105485a18f3236  es_ancora-ud-test.conllu

- credit: Candito, Seddah, Perrier, Guillaume
  licence: LGPL-LR
  folder: ud/UD_French-Sequoia
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_French-Sequoia/0e45d60d0d6fc41cc4a7a33e33afa8f0a72066d4
  files: |
    a5138dc5e8886484c2f8919e97113f56b9e4329e5cf2a999c021d6ee45e8b45d  fr_sequoia-ud-dev.conllu
    a650e7a223fe191009ded17cedae740659449be20354bd68205c376de4ddef2d  fr_sequoia-ud-test.conllu
    56424954edf9d20a4d1184e37bfe931fb7c64da82bf2a587b4f35b828d79d767  fr_sequoia-ud-train.conllu

- credit: Omura, Miyao, Kanayama, Matsuda et al.
  licence: CC BY-SA 4.0
  folder: ud/UD_Japanese-GSD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Japanese-GSD/33e7310b58308e85fd2b33a2fc3ef3e434f821c7
  files: |
    18d266e29336ef619787a928d89d20f2e64188be70d5b37829e3aadc5bb6b841  ja_gsd-ud-dev.conllu
    5f50ee6ed45c7ebda3787e593eaf5e9a225f25e53f6b4b32df778031862c843f  ja_gsd-ud-test.conllu

- credit: McDonald, Nivre, Zeman, Choi et al.
  licence: CC BY-SA 4.0
  folder: ud/UD_Korean-GSD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Korean-GSD/95c092e9c9ae5cafd1710d293df1cb5a5146e326
  files: |
    e5fb7a0fef26f7172751b2791112bbc9ae560940e4f1250b6a33f25716b5bbca  ko_gsd-ud-dev.conllu
    875b8cf2223767c44c641c63a87fe266725c3e5ff0d7080732f7d5ba98eb4a19  ko_gsd-ud-test.conllu
    2ed449cf0a91283c526fab93e0cb89736eb4fecaa9d0ed7b45ecf4fb14e3faa0  ko_gsd-ud-train.conllu

- credit: Shen, McDonald, Zeman, Qi
  licence: CC BY-SA 4.0
  folder: ud/UD_Chinese-GSD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Chinese-GSD/e0d85a020182e264d6384be2a59c0f4879a1cc35
  files: |
    09374c8361400861a536ae94a1d7710e1cdd72285c32b9764d94d2d956b4ae02  zh_gsd-ud-dev.conllu
    ff01a3d01d62b623756396085e78bdaeefb7c2b7935a890dde5b18e92712d54f  zh_gsd-ud-test.conllu

- credit: Türk, Özateş, Marşan, Akkurt et al.
  licence: CC BY-NC-SA 4.0
  folder: ud/UD_Turkish-IMST
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Turkish-IMST/af37914000fed01e1dbe379750c45a8f2037fe7a
  files: |
    3bdaab362b7a9af7cbf8944aee5c1c1d077970ad4bcafcf23c5c062d4cf93801  tr_imst-ud-dev.conllu
    fc9269bd598489b942a025b678779557266ce0c054a843e47c7db386d76d6459  tr_imst-ud-test.conllu
    8d8b8b581dab9362e6f2e4328aef77b9fabec1d189a199e320ba136710c7bd83  tr_imst-ud-train.conllu

- credit: McDonald, Nikolaev, Lyashevskaya
  licence: CC BY-SA 4.0
  folder: ud/UD_Russian-GSD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Russian-GSD/27975702bf9507f0a244007f47345239a2d39c2f
  files: |
    e3e3d4e8d1d7544e531b2b81ae64257efacc97f93276ce6d2ce52fd1de052fa2  ru_gsd-ud-dev.conllu
    f26e022329162a1c6306f76644d06f770f1572501755421165387137fe63138d  ru_gsd-ud-test.conllu

- credit: Dione
  licence: CC BY-SA 4.0
  folder: ud/UD_Wolof-WTB
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Wolof-WTB/7445d820aebe55571ecd25cf03f171408d3f26db
  files: |
    fb4c74f866805d3ba5c42616e5643c1021e23fa44b35971526355122107b8c06  wo_wtb-ud-dev.conllu
    4e9dd202909447c914cbb38ced7d890482d0ac2794b8789f61440c6818f3bdb7  wo_wtb-ud-test.conllu
    206e6579debb4f6d1c333edf6cce00d74da298390f98046cc04ba5a9210d832d  wo_wtb-ud-train.conllu

- credit: Rama, Vajjala
  licence: CC BY-SA 4.0
  folder: ud/UD_Telugu-MTG
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Telugu-MTG/f82c0d053e563fbd4913ddf6f13fd3251922ddcd
  files: |
    81c5bd38ca55625fea9992add2a0588f639fec0ab8d492d4e2192df28f9be1bb  te_mtg-ud-dev.conllu
    a25cae618253cc36081a3ccb83bf6fea44044c997e49e0b8d5e57f9e266ff9a8  te_mtg-ud-test.conllu
    efc8e26e34962c5b46d8a13ad386adf2b9cc7c39b61ef3c8a8e6c37f7e536f6b  te_mtg-ud-train.conllu

- credit: Uszkoreit, Macketanz, Burchardt, Harris et al.
  licence: CC BY-SA 3.0
  folder: ud/UD_English-PUD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_English-PUD/e173a1be1b442faf34e7d5a502189ad5d9d1e197
  files: |
    c80584f2bc2b31d5bada78a1136f9feec7ac49e5e18898db02dea434b5b8f0aa  en_pud-ud-test.conllu

- credit: Uszkoreit, Macketanz, Burchardt, Harris et al.
  licence: CC BY-SA 3.0
  folder: ud/UD_Spanish-PUD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Spanish-PUD/8af7ac68bbd846bc47e525c3193d96f123dd388b
  files: |
    48a7b5c7f409100b24eba90c7397e01f6fecaaf3207315a9a1bda029f77e98d3  es_pud-ud-test.conllu

- credit: Uszkoreit, Macketanz, Burchardt, Harris et al.
  licence: CC BY-SA 3.0
  folder: ud/UD_French-PUD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_French-PUD/c281ae7df41405c38d49499b72f3e29963f05a33
  files: |
    793540702db111d2bfe04f846edddb23e7a2a432294fe17cb612dd795fb0301f  fr_pud-ud-test.conllu

- credit: Uszkoreit, Macketanz, Burchardt, Harris et al.
  licence: CC BY-SA 3.0
  folder: ud/UD_Japanese-PUD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Japanese-PUD/b51e1c1a82a987b6fb1a8edc621b0b5573ad9a99
  files: |
    33a41e4a3f58d07663e178dbe5ec156453da44f1b19aa2017ad0718c3b5f398a  ja_pud-ud-test.conllu

- credit: Uszkoreit, Macketanz, Burchardt, Harris et al.
  licence: CC BY-SA 3.0
  folder: ud/UD_Korean-PUD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Korean-PUD/24f761eef345f3709c36c23b6a964a2ce9a59efd
  files: |
    662fcdaf236a223699b410c812ca66e3e69c380c078ae552a88f207ba240981c  ko_pud-ud-test.conllu

- credit: Uszkoreit, Macketanz, Burchardt, Harris et al.
  licence: CC BY-SA 3.0
  folder: ud/UD_Chinese-PUD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Chinese-PUD/7b54411fb8cec041c4f8794413e08878605792f3
  files: |
    e12582af2e2bbc2e27155ca7dc12b6fc4a037dbc716e1f805d67e34ffb2596b3  zh_pud-ud-test.conllu

- credit: Uszkoreit, Macketanz, Burchardt, Harris et al.
  licence: CC BY-SA 3.0
  folder: ud/UD_Turkish-PUD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Turkish-PUD/4817a5e719906e25662fd6ea8d937b4992c6897d
  files: |
    7c1b6fe01662a7617758fbecdda6af6fc3914ace46b1809d6514af0a1c1df88c  tr_pud-ud-test.conllu

- credit: Uszkoreit, Macketanz, Burchardt, Harris et al.
  licence: CC BY-SA 3.0
  folder: ud/UD_Russian-PUD
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Russian-PUD/9671a1c5b5f9eec29297ba69661eeec2c97c4478
  files: |
    a37e076d24f0c3cfd5d48a11bbfec36026da5dc46180b7a12dc991dc372de1ea  ru_pud-ud-test.conllu
