# NTREX-128: 1,997 English news sentences and their translations, line by line.

- credit: Federmann, Kocmi and Xin 2022; professional translations
  licence: CC BY-SA 4.0
  folder: ntrex
  url: https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/8561f6a622db9edad1217683e5c83daefd8bb2bf/NTREX-128
  files: |
    1dd80d337f6a75c6ed579a95f09ca9b85d87d6e488d0a428c5f89cca99553136  newstest2019-ref.fra.txt
    4debd275d04414b71c95bad5f68e7275174e32a4ed33ece1b9a43a227aea2fca  newstest2019-ref.jpn.txt
    2b50fa9a121b595ac7d3b9e98d901e72bafe68dcd945109ceb1fbbe782193638  newstest2019-ref.kor.txt
    a7e3601298b0368659a5c006c52809cf6792e02eb94bde9b9693333278d85732  newstest2019-ref.rus.txt
    0ad8129e5ce0bea86ba7e0ea0db0504d6626b8a4d2a7cf4c44b7791c70e99b84  newstest2019-ref.spa.txt
    bd0c3978cb7d283ee5f8834d90a32fe2ffd0c71e4b133c677cff259d07a70ea9  newstest2019-ref.tur.txt
    e910ed74ddcc3431edfa0567e39e3a088adb94121d8f60f2bf390de87a55e85e  newstest2019-ref.wol.txt
    8bcd6f0868d33f26c8da12f55a82f66088a7b60a5f7b0b1a99dcec51daa8054a  newstest2019-ref.zho-CN.txt
    389e8f5796c66db4f646dfad33e1ec622d74767af5ef112b42a1f2cd814df3cc  newstest2019-src.eng.txt
