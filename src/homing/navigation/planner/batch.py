"""Instructions and their route trees, packed so that the network can walk all trees one level at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from homing.language.encoder import EncodedText, SentenceEncoder
from homing.navigation.planner.chart import RouteTree
from homing.navigation.planner.sights import word_directions


@dataclass(frozen=True)
class Batch:
    """Steps are in order of depth. Each also has a slot in a padded [text, slot] grid, beside its instruction."""

    token_states: Tensor  # [text, token, encoder width]
    token_directions: Tensor  # [text, token, encoder width]
    token_counts: Tensor  # [text]
    sights: Tensor  # [step, look, encoder width]
    features: Tensor  # [step, feature]
    visited: Tensor  # [step]
    parent_in_level: Tensor  # [step], the parent's position within the level above
    level_sizes: list[int]
    text_of_step: Tensor  # [step]
    slot_of_step: Tensor  # [step]
    slots_per_text: int
    steps_of_tree: Tensor  # [tree, place], padded with -1

    def to(self, device: torch.device) -> "Batch":
        moved: dict[str, Any] = {name: each.to(device) for name, each in vars(self).items() if torch.is_tensor(each)}
        return replace(self, **moved)


def pack(
    encoder: SentenceEncoder, sight_table: Tensor, texts: Sequence[EncodedText], forests: Sequence[Sequence[RouteTree]]
) -> Batch:
    """Each text comes with one or more trees, which share the work of reading it."""
    trees = [tree for forest in forests for tree in forest]
    tree_sizes = np.array([len(tree.places) for tree in trees])
    tree_starts = np.cumsum(tree_sizes) - tree_sizes
    depth = np.concatenate([tree.depth for tree in trees])
    parent = np.concatenate([tree.parent + first for tree, first in zip(trees, tree_starts, strict=True)])
    by_depth = np.argsort(depth, kind="stable")
    step_of = np.argsort(by_depth)
    level_sizes = np.bincount(depth)
    level_starts = np.cumsum(level_sizes) - level_sizes

    forest_sizes = np.array([sum(len(tree.places) for tree in forest) for forest in forests])
    text_of = np.repeat(np.arange(len(texts)), forest_sizes)
    slot_of = text_of * forest_sizes.max() + np.concatenate([np.arange(size) for size in forest_sizes])
    steps_of_tree = np.full((len(trees), tree_sizes.max()), -1)
    steps_of_tree[np.arange(tree_sizes.max()) < tree_sizes[:, None]] = step_of

    def in_step_order(values: np.ndarray) -> Tensor:
        return torch.from_numpy(values[by_depth])

    token_ids = pad_sequence([text.token_ids for text in texts], batch_first=True)
    sight_rows = in_step_order(np.concatenate([tree.sight_rows for tree in trees]))
    return Batch(
        token_states=pad_sequence([text.states for text in texts], batch_first=True),
        token_directions=word_directions(encoder, token_ids),
        token_counts=torch.tensor([len(text.token_ids) for text in texts]),
        sights=torch.nn.functional.embedding(sight_rows, sight_table),
        features=in_step_order(np.concatenate([tree.features for tree in trees])),
        visited=in_step_order(np.concatenate([tree.visited for tree in trees])),
        parent_in_level=in_step_order(step_of[parent] - level_starts[depth[parent]]),
        level_sizes=level_sizes.tolist(),
        text_of_step=in_step_order(text_of),
        slot_of_step=in_step_order(slot_of),
        slots_per_text=int(forest_sizes.max()),
        steps_of_tree=torch.from_numpy(steps_of_tree),
    )
