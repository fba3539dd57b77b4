"""The part of a `transformers` task model that lies above its body.

Training the library's own heads is what lets an exported model predict exactly what was scored.
"""

import copy
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions

AUTO_CLASSES = {
    "masked": "AutoModelForMaskedLM",
    "causal": "AutoModelForCausalLM",
    "token": "AutoModelForTokenClassification",
    "sequence": "AutoModelForSequenceClassification",
    "span": "AutoModelForQuestionAnswering",
}


def auto_class(kind: str) -> Any:
    return getattr(transformers, AUTO_CLASSES[kind])


class _Output(BaseModelOutputWithPoolingAndCrossAttentions):
    def __getattr__(self, name: str) -> None:
        # Each family forwards its own optional outputs, such as its cache.
        if name.startswith("_"):
            raise AttributeError(name)


class _GivenStates(nn.Module):
    """Stands in for the body, and answers with states computed elsewhere."""

    def __init__(self, pooler: nn.Module | None) -> None:
        super().__init__()
        self.pooler = pooler
        self.states: Tensor | None = None

    def forward(self, *_args: Any, **_kwargs: Any) -> _Output:
        states, self.states = self.states, None
        pooled = None if self.pooler is None else self.pooler(states)
        return _Output(last_hidden_state=states, pooler_output=pooled)


class TransformersHead(nn.Module):
    def __init__(self, config: Any, kind: str, labels: int | None = None) -> None:
        super().__init__()
        config = copy.deepcopy(config)
        if labels is not None:
            config.num_labels = labels
        # `forward` marks padding with this id, whatever the lexicon's own is.
        config.pad_token_id = 0
        with torch.device("meta"):
            model = auto_class(kind).from_config(config)
        pooler = getattr(model.base_model, "pooler", None) if kind == "sequence" else None
        if kind == "masked":
            _remove_output_table(model)
        setattr(model, model.base_model_prefix, _GivenStates(pooler))
        self.model = model.to_empty(device="cpu")
        self.kind = kind
        for module in self.model.modules():
            if hasattr(module, "reset_parameters"):
                module.reset_parameters()

    def copy_from(self, task_model: nn.Module) -> None:
        theirs = task_model.state_dict()
        self.model.load_state_dict({name: theirs[name] for name in self.model.state_dict()})

    def forward(self, states: Tensor, mask: Tensor | None = None) -> Tensor:
        if mask is None:
            mask = states.new_ones(states.shape[:2], dtype=torch.bool)
        self.model.base_model.states = states
        output = self.model(input_ids=mask.long(), attention_mask=mask)
        if self.kind == "span":
            return torch.stack([output.start_logits, output.end_logits], dim=-1)
        logits: Tensor = output.logits
        return logits


def _remove_output_table(model: Any) -> None:
    """Leave the masked-LM transform alone: the table and its bias belong to the lexicon."""
    table = model.get_output_embeddings()
    path = next(name for name, module in model.named_modules() if module is table)
    model.set_submodule(path, nn.Identity())
    for name, parameter in list(model.named_parameters(remove_duplicate=False)):
        if parameter.shape == (table.out_features,) and name.count(".") <= path.count(".") + 1:
            owner, _, attribute = name.rpartition(".")
            if not isinstance(model.get_submodule(owner), (nn.Linear, nn.LayerNorm)):
                setattr(model.get_submodule(owner), attribute, None)
