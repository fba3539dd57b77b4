"""The model card of an exported tagger."""

TAGGER_CARD = """\
---
library_name: transformers
pipeline_tag: token-classification
---

# A tagger made with lexgraft

A word's label stands at its first subword, and the other subwords were never trained. So the
pipeline needs `aggregation_strategy="first"`; with `"simple"` it cuts names into pieces.

```python
from transformers import pipeline

tag = pipeline("token-classification", model=folder, aggregation_strategy="first")
```

The pipeline joins only tags that start with `B-` and `I-`, and takes its words from the tokenizer.
`lexgraft predict FOLDER texts.txt` reads every span scheme, splits words as the training data did,
and labels texts of any length.
"""
