# Japanese Wikipedia articles on Kyoto and their English translations, line by line.
#
# These files have no address. They are made from the XML files under wiki_corpus_2.01/ in
# https://github.com/venali/BilingualCorpus/tree/e5fcb65f2101efa7ab05ade551d97f6c5af6db7b
# Take the folders BDS, CLT, GNM, HST, LTT and SNT in path order, without the one file that is not
# well-formed. Each <sen> gives a line: its <j> and its last <e>, with whitespace collapsed, unless
# either is empty. A blank line follows each article.

- credit: NICT (Japanese-English Bilingual Corpus of Wikipedia's Kyoto Articles); Wikipedia authors
  licence: CC BY-SA 3.0
  folder: text-kyoto-wiki
  files: |
    3793a1e73bd102cb7683a587bc37c8a1ec7f40e5a1a371713511986c4e418dc3  kyoto.en.txt
    f7633ff40da17b5640c80effa805c030a3ae9011883fe0a22979e5b2bd0a6ffc  kyoto.ja.txt
