"""Flights waiting to be flown, and a fleet of vehicles that flies them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from homing.flight.simulation.conditions import Physics
from homing.flight.simulation.simulator import Simulator
from homing.flight.vehicle import PREVIEW_TICKS, TICK_S, Batch, Motion, Target, map_tensors

LOOK_AHEAD_TICKS = PREVIEW_TICKS[-1] + 2


@dataclass(frozen=True)
class Episodes:
    physics: Physics
    start: Motion
    reference: Tensor  # (episode, tick, derivative, axis), running `LOOK_AHEAD_TICKS` past the end
    yaw_rad: Tensor
    lands: Tensor

    def __len__(self) -> int:
        return len(self.reference)

    @property
    def ticks(self) -> int:
        return self.reference.shape[1] - LOOK_AHEAD_TICKS


def differentiate(positions_m: Tensor) -> Tensor:
    """(episode, tick, axis) to (episode, tick, derivative, axis): position, velocity and acceleration."""
    padded_m = torch.cat([positions_m[:, :1], positions_m, positions_m[:, -1:]], dim=1).double()
    velocities_mps = (padded_m[:, 2:] - padded_m[:, :-2]) / (2 * TICK_S)
    accelerations_mps2 = padded_m.diff(n=2, dim=1) / TICK_S**2
    return torch.stack([positions_m.float(), velocities_mps.float(), accelerations_mps2.float()], dim=2)


def replace_vehicles(batch: Batch, vehicles: Tensor, replacements: Batch) -> Batch:
    return map_tensors(lambda old, new: old.index_copy(-1, vehicles, new), batch, replacements)


def select_vehicles(batch: Batch, vehicles: Tensor) -> Batch:
    return map_tensors(lambda tensor: tensor[..., vehicles], batch)


class Fleet:
    """By default one vehicle for each episode. With a `size`, that many vehicles, each flying a random episode."""

    def __init__(
        self, episodes: Episodes, *, size: int | None = None, seed: int = 0, device: torch.device | str = "cpu"
    ) -> None:
        self.ticks = episodes.ticks
        self.simulator = Simulator(
            episodes.physics, map_tensors(lambda part: part.to(device), episodes.start), seed=seed
        )
        self._fresh = self.simulator.physics, self.simulator.response, self.simulator.state
        self._reference = episodes.reference.to(device)
        self._yaw_rad, self._lands = episodes.yaw_rad.to(device), episodes.lands.to(device)
        self._preview = torch.tensor(PREVIEW_TICKS, device=device)[:, None]
        self._episode = torch.arange(len(episodes), device=device)
        if size is not None:
            self._episode = self._pick(size)
            physics, response, state = self._fresh
            self.simulator.physics = select_vehicles(physics, self._episode)
            self.simulator.response = select_vehicles(response, self._episode)
            self.simulator.state = select_vehicles(state, self._episode)

    @property
    def lands(self) -> Tensor:
        return self._lands[self._episode]

    def target(self) -> Target:
        rows = self._episode * self._reference.shape[1] + self.simulator.state.tick + self._preview
        ahead = self._reference.view(-1, 9).index_select(0, rows.flatten()).view(len(rows), -1, 3, 3)
        position_m, velocity_mps = ahead[0, :, :2].permute(1, 2, 0).contiguous()
        return Target(position_m, velocity_mps, ahead[:, :, 2].mT.contiguous(), self._yaw_rad[self._episode])

    def restart(self, vehicles: Tensor) -> None:
        """Give the vehicles with these indices new episodes."""
        picks, simulator = self._pick(len(vehicles)), self.simulator
        physics, response, state = self._fresh
        self._episode = self._episode.index_copy(0, vehicles, picks)
        simulator.physics = replace_vehicles(simulator.physics, vehicles, select_vehicles(physics, picks))
        simulator.response = replace_vehicles(simulator.response, vehicles, select_vehicles(response, picks))
        simulator.state = replace_vehicles(simulator.state, vehicles, select_vehicles(state, picks))

    def _pick(self, count: int) -> Tensor:
        generator = self.simulator.generator
        return torch.randint(len(self._reference), (count,), generator=generator, device=generator.device)
