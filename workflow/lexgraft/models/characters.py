"""Token vectors from character convolutions (Kim et al. 2016), as in ELMo."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lexgraft.models.vocabulary import Vocabulary

# Characters are UTF-8 bytes. A longer token keeps both ends, where its affixes are.
MOST_BYTES = 22
START, END, PADDING = 256, 257, 258
BYTE_WIDTH = 16
KERNELS = (1, 2, 3, 4, 5)


def spelling(token: str) -> list[int]:
    spelt = token.encode()
    if len(spelt) > MOST_BYTES:
        spelt = spelt[: MOST_BYTES // 2] + spelt[-MOST_BYTES // 2 :]
    return [START, *spelt, END, *[PADDING] * (MOST_BYTES - len(spelt))]


class Characters(nn.Module):
    """Its weights do not depend on the vocabulary, so they also serve words it has never seen."""

    spellings: Tensor

    def __init__(self, vocabulary: Vocabulary, width: int, deviation: float) -> None:
        super().__init__()
        tokens = map(vocabulary.tokenizer.id_to_token, range(vocabulary.size))
        spellings = torch.tensor([spelling(token or "") for token in tokens])
        self.register_buffer("spellings", spellings, persistent=False)
        self.deviation = deviation
        self.bytes = nn.Embedding(PADDING + 1, BYTE_WIDTH)
        filters = max(8, width // 2)
        self.convolutions = nn.ModuleList(nn.Conv1d(BYTE_WIDTH, filters, k) for k in KERNELS)
        self.highway = nn.Linear(len(KERNELS) * filters, 2 * len(KERNELS) * filters)
        self.projection = nn.Linear(len(KERNELS) * filters, width)

    def forward(self, ids: Tensor) -> Tensor:
        distinct, places = ids.unique(return_inverse=True)
        # Each batch has its own number of distinct tokens, and bf16 compiles a kernel for each.
        with torch.autocast(ids.device.type, enabled=False):
            spelt = self.bytes(self.spellings[distinct]).mT
            found = torch.cat([each(spelt).max(2).values for each in self.convolutions], 1).relu()
            changed, gate = self.highway(found).chunk(2, dim=1)
            rows = self.projection(found.lerp(changed.relu(), gate.sigmoid()))
        rows = self.deviation * functional.layer_norm(rows, rows.shape[1:])
        return functional.embedding(places, rows)

    @torch.no_grad()
    def write_rows(self, rows: Tensor) -> None:
        for ids in torch.arange(len(rows), device=rows.device).split(4096):
            rows[ids] = self(ids)
