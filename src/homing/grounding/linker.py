"""The linker: one softmax over the places that a stop's words might mean, "none of these", and "only described"."""

import torch
from torch import Tensor, nn

from homing.grounding.candidates import PHRASE_FEATURES, ROW_FEATURES

NONE, DESCRIBED = -2, -1
"""The last two outcomes. A place that is described, and not named, is the navigator's to find."""
_UNLIKELY = -1e4
_AS_NEAR = 0.3


class LinkerNetwork(nn.Module):
    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.temperature = nn.Buffer(torch.ones(()))
        self.rows = nn.Sequential(
            nn.Linear(ROW_FEATURES + PHRASE_FEATURES, width), nn.GELU(), nn.Linear(width, width), nn.GELU()
        )
        self.fit = nn.Linear(width, 1)
        self.own, self.among_others, self.all = nn.Linear(width, width), nn.Linear(6, width), nn.Linear(width, width)
        self.score = nn.Sequential(nn.GELU(), nn.Linear(width, 1))
        self.otherwise = nn.Sequential(nn.Linear(width + PHRASE_FEATURES + 1, width), nn.GELU(), nn.Linear(width, 2))

    def forward(self, rows: Tensor, distances: Tensor, phrase: Tensor, is_row: Tensor) -> Tensor:
        """Logits [batch, row + 2]. Each row is judged alone, and then beside the others that fit."""
        states = self.rows(torch.cat([rows, phrase[:, None].expand(-1, rows.shape[1], -1)], -1))
        fit = self.fit(states)[..., 0].masked_fill(~is_row, _UNLIKELY)
        best = fit.amax(1, keepdim=True)
        share, beside_best = fit.softmax(1), (fit - best).exp()
        lead = distances[:, :, None] - distances[:, None]  # [batch, row, other, 2]
        nearer = torch.einsum("brod,bo->brd", (lead > _AS_NEAR).float(), beside_best)
        standing = torch.cat([torch.stack([share, beside_best], -1), nearer.clamp(max=1), nearer.log1p()], -1)
        summary = torch.einsum("br,brw->bw", share * is_row, states)
        revision = self.score(self.own(states) + self.among_others(standing) + self.all(summary)[:, None])
        otherwise = self.otherwise(torch.cat([summary, phrase, best.clamp(min=-20) / 10], -1))
        return torch.cat([fit + revision[..., 0], otherwise], 1) / self.temperature
