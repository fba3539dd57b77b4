# Parallel Meaning Bank 4.0.0, gold: semantic tags and CCG supertags, in columns.

- credit: Abzianidze et al. 2017 (University of Groningen)
  licence: Repository MIT; PMB annotations ODC-By 1.0 (according to the original publisher), texts keep the terms of their sources
  folder: pmb/en
  url: https://raw.githubusercontent.com/RikVN/DRS_parsing/190838f9adea2af616eb76156d2e66c8565a6c6e/parsing/layer_data/4.0.0/en/gold
  files: |
    ac2abf3c55607a13efea523d258854633b1225d6173031e69bf56023adafc761  dev.conll
    cd5a92a0e07ed03d4e10e9d28b79c7ae8b6d18fe4efc99059845a267913aa8b6  eval.conll
    1c6c137292ad2cb6750fa2fd22655bb17eb71aa282b9e15b88ba0a11217c83c9  test.conll
    cdbb6035a71112ad1c0e1707b9a16f7180cc78fe6e5d308f9240ec2da22a3f7a  train.conll

- credit: Abzianidze et al. 2017 (University of Groningen)
  licence: Repository MIT; PMB annotations ODC-By 1.0 (according to the original publisher), texts keep the terms of their sources
  folder: pmb/de
  url: https://raw.githubusercontent.com/RikVN/DRS_parsing/190838f9adea2af616eb76156d2e66c8565a6c6e/parsing/layer_data/4.0.0/de/gold
  files: |
    adb7f60e5f264ca61c27b3ba6953feacc2bd19f34ce261a33a1118e26422f0dd  dev.conll
    3d9324f7ca3db8be4cc76bf7aacc70a500de9e78a4be7461e51273897a27a3cf  test.conll
    ff09288b3ed4e20e85d576d15ff24f3741d7c1c9c873088355910f676d9aab69  train.conll

- credit: Abzianidze et al. 2017 (University of Groningen)
  licence: Repository MIT; PMB annotations ODC-By 1.0 (according to the original publisher), texts keep the terms of their sources
  folder: pmb/it
  url: https://raw.githubusercontent.com/RikVN/DRS_parsing/190838f9adea2af616eb76156d2e66c8565a6c6e/parsing/layer_data/4.0.0/it/gold
  files: |
    d524de98f2f082ae3ec9b5ed3d768563989de7c4ac3e595e468f2b097d8131c0  dev.conll
    43a7d1d9b3d329f08c2cd9a9b0efb8fdde34dca9e4a63a142e8739e1e0b9414c  test.conll
    6ea6e5a0afef0c0eb63c1b024c98c2bed351c975cef387b446488d8600ec7fa3  train.conll

- credit: Abzianidze et al. 2017 (University of Groningen)
  licence: Repository MIT; PMB annotations ODC-By 1.0 (according to the original publisher), texts keep the terms of their sources
  folder: pmb/nl
  url: https://raw.githubusercontent.com/RikVN/DRS_parsing/190838f9adea2af616eb76156d2e66c8565a6c6e/parsing/layer_data/4.0.0/nl/gold
  files: |
    c29367476926031f0a4377291e75fd6eb7c6fa52b13166aaef1155eef4341ed3  dev.conll
    df33bc82875f3d87ea26a117371405a190a474a3a588ef6a5421f4145ca4d2af  test.conll
    32db8c787c6fa088258bcef4763614c8e52f1181a894cdc22cd4cb504a09de3d  train.conll
