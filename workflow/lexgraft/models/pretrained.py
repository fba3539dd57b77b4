"""Takes a `transformers` checkpoint apart into an encoder and a lexicon."""

from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.models.auto.modeling_auto import (
    MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    MODEL_FOR_MASKED_LM_MAPPING_NAMES,
)

from lexgraft.errors import UserError
from lexgraft.models.body import position_offset
from lexgraft.models.encoder import Encoder
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.tops import auto_class
from lexgraft.models.transformer import TransformerBody, attention_kernel
from lexgraft.models.vocabulary import Vocabulary

# Attention memory grows with the square of the length, and longer inputs are read in windows.
LONGEST_INPUT = 1024
STAND_INS = {
    "cls": ("cls", "bos", "eos"),
    "pad": ("pad", "eos"),
    "sep": ("sep", "eos"),
    "unk": ("unk", "eos"),
    "mask": ("mask", "unk", "eos"),
}


def load_checkpoint(auto: Any, folder: Path) -> tuple[Any, set[str]]:
    """A model, and the names of the weights that the folder lacks for it."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, report = auto.from_pretrained(
        folder,
        dtype=torch.float32,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
        **attention_kernel(),
    )
    return model, set(report["missing_keys"])


@torch.no_grad()
def import_model(folder: Path) -> Model:
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        network, missing = load_checkpoint(AutoModel, folder)
    except (OSError, ValueError) as error:
        raise UserError(f"{folder}: transformers cannot load this model: {error}") from error
    if lacking := sorted(name for name in missing if "pooler" not in name):
        raise UserError(f"{folder}: the checkpoint lacks weights, such as `{lacking[0]}`.")
    if config.is_encoder_decoder:
        raise UserError(f"{folder}: `{config.model_type}` is an encoder-decoder, not an encoder.")
    vocabulary = _vocabulary(tokenizer, folder)
    rows = network.get_input_embeddings().weight
    causal = _is_causal(config)
    language_model = _language_model(folder, config, causal)
    output = language_model.get_output_embeddings() if language_model else None
    tied = output is None or torch.equal(output.weight, rows)

    special_ids = list(dict.fromkeys(vocabulary.special_ids.values()))
    slots = {role: special_ids.index(token) for role, token in vocabulary.special_ids.items()}
    body = TransformerBody(network, causal, _max_length(network))
    encoder = Encoder(body, slots, rows.shape[1], tied=tied, models_language=output is not None)
    lexicon = Lexicon(vocabulary, encoder, size=len(rows))
    lexicon.rows.copy_(rows)
    encoder.specials.copy_(rows[special_ids])
    if output is not None:
        if output.bias is not None:
            lexicon.bias.copy_(output.bias)
        if lexicon.output_rows is not None and encoder.output_specials is not None:
            lexicon.output_rows.copy_(output.weight)
            encoder.output_specials.copy_(output.weight[special_ids])
    if encoder.transform is not None:
        encoder.transform.copy_from(language_model)
    return Model(encoder, lexicon).eval()


def _is_causal(config: Any) -> bool:
    if config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return bool(getattr(config, "is_decoder", False))
    return config.model_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES


def _language_model(folder: Path, config: Any, causal: bool) -> Any:
    """The checkpoint with its language-modelling head, or None if it was saved without."""
    if not causal and config.model_type not in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return None
    model, missing = load_checkpoint(auto_class("causal" if causal else "masked"), folder)
    return None if missing else model


def _vocabulary(tokenizer: Any, folder: Path) -> Vocabulary:
    special_ids = {}
    for role, candidates in STAND_INS.items():
        found = [getattr(tokenizer, f"{name}_token_id") for name in candidates]
        if all(token is None for token in found):
            raise UserError(f"{folder}: the tokenizer has no {' or '.join(candidates)} token.")
        special_ids[role] = next(token for token in found if token is not None)
    vocabulary = Vocabulary(tokenizer.backend_tokenizer, special_ids)
    # Without its files, transformers builds a tokenizer that knows only the special tokens.
    if vocabulary.size <= len(tokenizer.all_special_ids):
        raise UserError(f"{folder}: the tokenizer's files are missing.")
    return vocabulary


def _max_length(network: Any) -> int:
    positions = getattr(network.config, "max_position_embeddings", LONGEST_INPUT)
    return int(min(LONGEST_INPUT, positions - position_offset(network)))
