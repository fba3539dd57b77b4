"""Predictions of an exported folder, made with nothing but `transformers`."""

import torch
import transformers


def load(folder, kind):
    auto = getattr(transformers, f"AutoModelFor{kind}")
    model, report = auto.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    return model.eval(), transformers.AutoTokenizer.from_pretrained(folder)


@torch.no_grad()
def tags(folder, sentences):
    model, tokenizer = load(folder, "TokenClassification")
    inputs = tokenizer(sentences, is_split_into_words=True, padding=True, return_tensors="pt")
    best = model(**inputs).logits.argmax(-1).tolist()
    return [
        [
            model.config.id2label[best[row][inputs.word_to_tokens(row, word).start]]
            for word in range(len(words))
        ]
        for row, words in enumerate(sentences)
    ]


@torch.no_grad()
def classes(folder, texts):
    """Labels and logits."""
    model, tokenizer = load(folder, "SequenceClassification")
    logits = model(**tokenizer(texts, padding=True, truncation=True, return_tensors="pt")).logits
    return [model.config.id2label[index] for index in logits.argmax(-1).tolist()], logits


@torch.no_grad()
def answers(folder, pairs):
    """By trying every span of a context that fits into one window."""
    model, tokenizer = load(folder, "QuestionAnswering")
    found = []
    for question, context in pairs:
        inputs = tokenizer(question, context, return_tensors="pt")
        output = model(**inputs)
        starts, ends = output.start_logits[0].tolist(), output.end_logits[0].tolist()
        inside = [index for index, text in enumerate(inputs.sequence_ids()) if text == 1]
        _, first, last = max((starts[a] + ends[b], a, b) for a in inside for b in inside if a <= b)
        span = slice(inputs.token_to_chars(first).start, inputs.token_to_chars(last).end)
        found.append(context[span].strip())
    return found
