# PAWS-X paraphrases, from a third party's mirror. test-00000-of-00001.tsv is Chinese.

- credit: Yang et al. 2019 (Google); human translations
  licence: Free for any purpose, acknowledgement of Google requested (according to the original publisher)
  folder: pawsx
  url: https://raw.githubusercontent.com/GautamGupta17/MESH/68f82e29e71a4e425069ff398a61387c24c0f30d/data/pawsx
  files: |
    553382ce0c7f53e15913c19decf822488482f1ecbb54959e73d6e58f52722849  dev-de.tsv
    db21decf9b774486984046a324597a1996a7f65c75ecdcdcf65d2473f4c80db5  dev-en.tsv
    0a264a28dc1716be5b125d116e3e8d5d803e7ae0e7abf3a489e79ecb6fd0785d  dev-es.tsv
    ec2736adc90efbcc235747d873b32408cd11e9bfd6ee5bcf46f5c08337dd9ad7  dev-fr.tsv
    99f610e6d02ab2a63b9edaeb39f74dbe6a883caf4e4010a9d0b2c6be5c261d4c  dev-ja.tsv
    2c251956e6169d34133206723ef0b4202aea8d22c0c5ce6d0cece419ae9d0a16  dev-ko.tsv
    d4a897e6a9f141a6908a57f528c24ac2d861113166bc465ac5a9050ff4eb93a7  dev-zh.tsv
    1cd90b6ce8d20fbdeee14e0c8de573019d0fb11ff1cf5f693e308c9d2ed78cd7  tsv_files/test-00000-of-00001.tsv
    37c01c0deae792d12388ae39416688880e00d328e418320dba67aca320e5369d  tsv_files/test-de.tsv
