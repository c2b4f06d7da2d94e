"""Recall's network: from the evidence of corrections to a belief over places."""

from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from homing.errors import ModelError
from homing.grounding.recall.evidence import NEIGHBOUR_FEATURES, PLACE_FEATURES, REQUEST_FEATURES, Evidence

SHIPPED_WEIGHTS = Path(__file__).parent / "shipped.safetensors"
_SPOT_OF_HEAD = [0, 0, 0, 1]
"""Three kinds of support go to a correction's goal, and one to where the robot had stopped."""
_WIDTH, _HEADS, _KINDS_OF_NEARNESS = 32, len(_SPOT_OF_HEAD), 3
_NEVER = -1e4


class RecallNetwork(nn.Module):
    """Each like correction lends support to the places round its goal. Each place then adds to its own log belief.

    The network sees likenesses and counts, and never a word or a place, so it holds nothing of any site.
    """

    def __init__(self) -> None:
        super().__init__()
        self.read_request = nn.Sequential(
            nn.Linear(REQUEST_FEATURES, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 2 * _WIDTH + 1)
        )
        self.read_neighbour = nn.Linear(NEIGHBOUR_FEATURES, _WIDTH)
        self.log_support = nn.Linear(_WIDTH, _HEADS)
        self.read_place = nn.Linear(PLACE_FEATURES + 2 * _HEADS * _KINDS_OF_NEARNESS, _WIDTH)
        self.gain = nn.Linear(_WIDTH, 1, bias=False)

    @classmethod
    def from_bytes(cls, content: bytes | None) -> "RecallNetwork":
        """A model's own weights or, where it has none, the shipped ones."""
        with torch.random.fork_rng(devices=[]):
            network = cls()
        try:
            network.load_state_dict(safetensors.torch.load(content or SHIPPED_WEIGHTS.read_bytes()))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError("The model's recall weights do not fit this version of Homing.") from error
        return network

    def to_bytes(self) -> bytes:
        """The weights, as a model's folder holds them."""
        return safetensors.torch.save(self.state_dict())

    def forward(self, evidence: Evidence) -> Tensor:
        """The log of the chance that each place is the goal, [request, place]."""
        for_neighbours, for_places, sharpness = self.read_request(evidence.requests)[:, None].split(_WIDTH, -1)
        hidden = (self.read_neighbour(evidence.neighbours) + for_neighbours).relu()
        support = (2 * self.log_support(hidden)).clamp(max=20).exp()
        spots, _, places = evidence.nearness.shape
        spot_of_head = evidence.spots[..., _SPOT_OF_HEAD]
        by_spot = support.new_zeros(len(support), spots, _HEADS).scatter_add_(1, spot_of_head, support)
        by_place = by_spot.transpose(1, 2) @ evidence.nearness.flatten(1)
        share = by_place / (1 + support.sum(1))[..., None]
        supports = torch.cat([by_place.log1p() / 2, 2 * share], 1).view(len(support), -1, places).transpose(1, 2)
        hidden = (self.read_place(torch.cat([evidence.places, supports], -1)) + for_places).relu()
        # Only the belief in a neighbourhood is tempered: the navigator knows best which of its places is the spot.
        tempering = 4 * sharpness[..., 0].tanh() * evidence.places[..., 0]
        logits = evidence.log_belief + tempering + 2 * self.gain(hidden)[..., 0]
        return logits.masked_fill(~evidence.is_reachable, _NEVER).log_softmax(-1)
