# A third party's tokenised sample of SQuAD v1.1. 119 of its questions are also in XQuAD.

- credit: Rajpurkar et al. 2016 (crowd workers); sampled and tokenised for a student project
  licence: CC BY-SA 4.0 (according to the original publisher)
  folder: squad-sample
  url: https://raw.githubusercontent.com/MdShalihin/CS5242-FinalProject/86a5e5a76c275d137a6976b24ff0c5535a165df2/data/squad
  files: |
    d0a9693273667f64a8ba48e9161e76b611e2d5f680c48da65929d492cac9c5b7  val.answer
    781f2836a5b57cd21c70995cfe66d8efc5d8d4f85f9ab24b67c0d36b167b5904  val.context
    dd6e267d0ca6655f196c24fa3d370cb1bc37b7b91105d8603645417e5e90f5a6  val.question
    685b5f716aa7f3b9567b733a1402965a48be15b82f2ee2bb785f0acf8baa6c0d  val.span
