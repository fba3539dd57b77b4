# XNLI in 15 languages, from a third party's mirror, in TSV without header or quoting.

- credit: Conneau et al. 2018 (crowd labels, professional translations)
  licence: CC BY-NC 4.0 (according to the original publisher)
  folder: xnli
  url: https://raw.githubusercontent.com/GautamGupta17/MESH/68f82e29e71a4e425069ff398a61387c24c0f30d/data/xnli
  files: |
    472ad1b14b8882b982171ecb875b811b4bcec90f03b5c31f634bc85b65295b63  dev-ar.tsv
    31dab92812b1dc8fad6ea798acb0e6d79b24d00b706f54e60a90617fb2444b27  dev-bg.tsv
    5a5ad525225418a96a82c595a83a93e2e3a852af01e92de92f925a61f82d8cbd  dev-de.tsv
    c1892ec69752a9b335bd2b4287708ee7745521f7c8e88672e458ee30f3b4b57e  dev-el.tsv
    d3899b7562dbba9418124a9a5fcd01bb78816bf724e8f301af15c6845a338c88  dev-en.tsv
    0fd4fe222b7e5128eec8a0c6953325673c9cf29f8fe22c77905332323d65f06c  dev-es.tsv
    ef9f5b2a508f6d56ea4181e630d7a0174753435ec428c6b3e9f05abeee6ef550  dev-fr.tsv
    2a7a1a7083c518bbad61d7c5b9a369645ba73f3b97996ac38c210e831d741b02  dev-hi.tsv
    5bd27b99f24f9c5e87d7428e3bcc14f765b89166a23686f36b6ae9735450eaf3  dev-ru.tsv
    58f277e88898ff8ef9e0bf1b1518ed80d466b8797b042ea50dccebdbc2561b60  dev-sw.tsv
    032ecbb4efeecd5d0ce3f06e96ecd73bfda51c0cccbe032b6f184699c2ff49bb  dev-th.tsv
    1c6d71da6947a02b060f94d52d1886b189a429a536a20a44004161b6c9f066a7  dev-tr.tsv
    b9104420019f38fe2a73029dfa789002fc0e2250557e5b3e1d711000f2177228  dev-ur.tsv
    566a16e1fcdebd2fa1a97563c3b1a8e86d21b3fd5863742b2b287bb000fa9198  dev-vi.tsv
    1fc62e08fea927012d639006e3efc893e17cae2439776d9f51fcd9c41dc383e6  dev-zh.tsv
    e32196a8e7eb059e9bdf50ed6a19476401b8e56eecd489d78135dcf251a5dc15  test-ar.tsv
    632204963f4e5527d81e3e3597943ab6fd21786fb2c545142cfa78aa8729bb0a  test-bg.tsv
    8169a0ef73b0c7d3a44a8b24114d16611a21af834c9296d93ed70ec6ce640b07  test-de.tsv
    c059c1237114d64f12b63001d00ae1b4ce3590d6537f78c1c40d2db8a6dc40c5  test-el.tsv
    6a208763f76af892ae0ed138ee117506dfe4847829a07d9464ac519c4a05a809  test-en.tsv
    c957ee19a1ac6f8c85fb7f1b7276fcc4437e45ed7e5decbd8c8f5f29ff674bb6  test-es.tsv
    ecf17c8d4241f8b4ec57e365c3e547cb74bfddd4ec383cffccb69ad047c04b47  test-fr.tsv
    f4b4998395b8202f014870269df724e301aefaa64969a5d01e394c55a52ae364  test-hi.tsv
    fc478bc0a76ebe0c2925036c5da05b1a1c1423612cbc4fdf3ba9c7a338860458  test-ru.tsv
    591280abdbc06aabf565837b9c0eae840f2b5839bec247a16cc23c2fe6592750  test-sw.tsv
    bebbc292e62eb62cdf8ea04f7ec47c75b101e9a5f5ce61cc8d8fb3bd2e1b7448  test-th.tsv
    4811a228957608a9e1014aa6fcff407b2feb0ca10605e256b453078a55fb94c5  test-tr.tsv
    5d0fba37117a5aa3fa82da22d08d7a394618bb1618a8d4e73ec9905f3070e90f  test-ur.tsv
    8c94581ac41cd84913eed8aecd4b6c0f95cbeaa87082130e7e24d4a339e1f80f  test-vi.tsv
    ef67b4fb2a050d0d079454e5a6249e7b81c7101dcd39cf5410c652c4fcb60e41  test-zh.tsv

# The test labels have no address. They are column 2, without the header, of
# https://raw.githubusercontent.com/akhtet/myXNLI/397fce4c163213dc132966ee5692b245b80886d3/output/my/my.genre.test.tsv
- credit: Conneau et al. 2018 (crowd labels, professional translations)
  licence: CC BY-NC 4.0 (according to the original publisher)
  folder: xnli
  files: |
    d2e4c27c25db4f15eef4192b9a76b047f1785dcf20de1d406f3216bae5c6c053  test-labels.txt
