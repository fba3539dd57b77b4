# English-Spanish pairs from Tatoeba, as manythings.org exported them on 2018-04-07, from a third
# party's mirror: English, a tab, Spanish. Sorted by length, and sentences repeat.

- credit: Tatoeba contributors (tatoeba.org); manythings.org/anki
  licence: CC BY 2.0
  folder: tatoeba
  url: https://raw.githubusercontent.com/kikhofua/18.065/5dbba87757654413108e04b46ac7cbae399f9ec9/data/spa-eng.zip
  members: ""
  files: |
    a2c37762eb7d9a7bf1aa0958bec55f2016ec6aaab6f7c1503822341587df2ba6  spa.txt
