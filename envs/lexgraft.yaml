# What jobs run in under `snakemake --sdm conda`. The versions are those of pins.txt.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - anyascii==0.3.3
      - filelock==4.7.0
      - huggingface-hub==2.9.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - mido==1.3.3
      - numpy==2.6.0
      - opencc==1.4.2
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pycountry==26.2.16
      - pydantic==2.14.4
      - pygments==2.21.1
      - python-calamine==0.12.0
      - regex==2027.1.7
      - safetensors==0.8.0
      - scipy==1.18.1
      - tokenizers==0.23.3
      - torch==2.16.0
      - transformers==5.27.1
      - xopen==2.1.0
