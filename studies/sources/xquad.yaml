# XQuAD question answering in 12 languages, in SQuAD JSON.

- credit: Artetxe, Ruder, Yogatama 2020; professional translations of SQuAD dev
  licence: CC BY-SA 4.0
  folder: xquad
  url: https://raw.githubusercontent.com/google-deepmind/xquad/7d30520c717524000f0d9d2f9c10a069acd9d285
  files: |
    abdabd7afed5c635d99cca0f3f0d0c9d9ed0bc77451e963c2e4e0638c29e486d  xquad.ar.json
    990b5d746746ed65ed4702ea5f35f99ffa4e2f1c390c07d003642acd937916f9  xquad.de.json
    821cf0f88e73fa258fd2f548b19b6ec39f7025059e16f6f9fc8cd797c9c3663e  xquad.el.json
    e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29  xquad.en.json
    dcbae93ec3a9f4b9e78fd834a171d6f96c1a875e10e15b7530b7e4ef4971e37e  xquad.es.json
    df2cce3532b37e9beb8979704b5c9a4bf874358f105395a298b89427b43b9d24  xquad.hi.json
    94f8d54e93ad2b7dd2e76dd921a666b5b8eff2d4379df9f179c42b445f09643f  xquad.ro.json
    208d5b1aa154c52b1b5c5eda16281e455e8fd198cdb9af3f469f0d6037d973bf  xquad.ru.json
    5cdda11d0e1e075f7872abf4e6ae830388ce7f617964d542308e9ae4257e0f43  xquad.th.json
    92179a564774b7696100d144c1e10870d0a966b6fccbdd254a65b9d2ab1971cc  xquad.tr.json
    f619a1eb11fb42d3ab0834259e488a65f585447ef6154437bfb7199d85161a04  xquad.vi.json
    691d0b3359bc6b8faa8de931dfdfe21d50a65861ae348e32a0d1a0190b0c8835  xquad.zh.json
