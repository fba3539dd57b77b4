# 10,071 MultiNLI pairs as released again in TaxiNLI, in TSV with a header.

- credit: Williams et al. 2018; selected by Joshi et al. 2020
  licence: Computational Use of Data Agreement 1.0; MultiNLI text is under the OANC licence and CC licences (according to the original publisher)
  folder: mnli-sample
  url: https://raw.githubusercontent.com/microsoft/TaxiNLI/60d89b03293c47b99288e24853a4cd3426bea437
  files: |
    941fe241f5bc673a5248a86511f6e6368658a9b6c61a0ea8068411b8561521b2  taxinli10k.tsv
