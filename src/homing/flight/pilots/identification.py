"""Finds a vehicle's delay and lag in flight, by comparing its gyros with a bank of models fed the same commands."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from homing.flight.vehicle import TICK_S

HISTORY_TICKS = 10
LAGS_S = (0.012, 0.03, 0.05, 0.08, 0.125)
BIAS_STEP = 0.04
RINGING_STEP = 0.05
WANDER_STEP = 0.02
LEAST_VARIANCE_RAD2PS2 = 0.015
# No model falls further behind than this, so that the bank can change its mind.
LEAST_LOG_ODDS = -14.0


class Bank(NamedTuple):
    """Rates and biases are (lag, delay, roll and pitch, vehicle); the odds are (lag, delay, vehicle)."""

    rates_radps: Tensor
    biases_radps: Tensor
    log_odds: Tensor


class Ringing(NamedTuple):
    """A rate loop that rings fits none of the models, and leaves a residual that is strong and correlated in time."""

    residual_radps: Tensor
    change_radps: Tensor  # of the gyros, over the last tick
    power: Tensor
    echo: Tensor


class Wander(NamedTuple):
    """An estimate that wanders leaves a position residual that is correlated in time, where noise does not."""

    residual_m: Tensor
    power: Tensor
    echo: Tensor


def listen_for_wander(last: Wander, residual_m: Tensor) -> Wander:
    residual_m = residual_m.detach()
    power = last.power.lerp(residual_m.square().sum(0), WANDER_STEP)
    return Wander(residual_m, power, last.echo.lerp((residual_m * last.residual_m).sum(0), WANDER_STEP))


def listen_for_ringing(last: Ringing, residual_radps: Tensor, change_radps: Tensor) -> Ringing:
    residual_radps = residual_radps.detach()
    power = last.power.lerp(residual_radps.square().sum(0), RINGING_STEP)
    echo = last.echo.lerp((residual_radps * last.residual_radps).sum(0), RINGING_STEP)
    return Ringing(residual_radps, change_radps, power, echo)


class ResponseIdentifier(nn.Module):
    lags_s: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("lags_s", torch.tensor(LAGS_S)[:, None], persistent=False)

    def start(self, rates_radps: Tensor) -> Bank:
        rates_radps = rates_radps[:2].detach().repeat(len(LAGS_S), HISTORY_TICKS, 1, 1)
        return Bank(rates_radps, torch.zeros_like(rates_radps), torch.zeros_like(rates_radps[:, :, 0]))

    def forward(self, bank: Bank, commands: Tensor, rates_radps: Tensor) -> tuple[Bank, Tensor, Tensor]:
        """The next bank, the probability of each delay (delay, vehicle), and the expected lag in seconds."""
        steps = 1 - (-TICK_S / self.lags_s[:, :, None, None]).exp()
        expected_radps = bank.rates_radps.lerp(commands[:, 1:3].detach(), steps)
        misses_radps = rates_radps[:2].detach() - expected_radps - bank.biases_radps
        squared = misses_radps.square().sum(2)
        log_odds = bank.log_odds - squared / (LEAST_VARIANCE_RAD2PS2 + 3 * squared.amin((0, 1)))
        log_odds = (log_odds - log_odds.amax((0, 1))).clamp(min=LEAST_LOG_ODDS)
        odds = (log_odds / 2).exp()
        belief = odds / odds.sum((0, 1))
        bank = Bank(expected_radps, bank.biases_radps + BIAS_STEP * misses_radps, log_odds)
        return bank, belief.sum(0), (belief.sum(1) * self.lags_s).sum(0)
