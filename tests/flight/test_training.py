import pytest
import safetensors.torch
import torch

from homing.errors import ModelError
from homing.flight.pilots.models import KINDS, SHIPPED, load_model, new_controller, save_model
from homing.flight.simulation import dynamics, sensors
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.episodes import Fleet
from homing.flight.simulation.scoring import fly_episodes
from homing.flight.simulation.tasks import draw_episodes, hold, orbit
from homing.flight.training import backprop, ppo
from homing.flight.training.gain_search import search_gains
from homing.flight.vehicle import map_tensors
from homing.studies.flight.hard_suite import figures_of_eight

SMALL_PPO = ppo.Recipe(vehicles=256, minibatches=4, episodes_per_task=20)


def test_backprop_lowers_the_error():
    controller, episodes = new_controller("default"), figures_of_eight([Condition(gust_mps=2, noise_scale=1)], 32)
    before_m = fly_episodes(controller, episodes).rms_error_m.mean()
    for_error_alone = {"effort_weight": 0.0, "effort_weight_per_wander_m": 0.0}
    recipe = backprop.Recipe(vehicles=64, window_ticks=40, lessons_per_kind=2, **for_error_alone)
    backprop.train_by_backprop(controller, 20, recipe=recipe)
    assert fly_episodes(controller, episodes).rms_error_m.mean() < 0.95 * before_m


def test_ppo_is_seeded_and_trains_the_latent_update_end_to_end():
    untrained, first, again = (new_controller("ppo-latent") for _ in range(3))
    for controller in (first, again):
        with torch.random.fork_rng():
            torch.manual_seed(id(controller))
            ppo.train_by_ppo(controller, 16_000, recipe=SMALL_PPO)
    assert torch.equal(first.policy[0].weight, again.policy[0].weight)
    assert not torch.equal(first.update[0].weight, untrained.update[0].weight)


def test_replayed_latents_match_those_of_the_flight_across_restarts():
    controller = new_controller("ppo-latent")
    learner = ppo.Learner(controller, SMALL_PPO)
    fleet = Fleet(draw_episodes([hold], [Condition(mass_scale=1.3)], 8, 0, duration_s=0.5), size=4)
    memory = controller.start(fleet.simulator.sense(), fleet.target())
    for _ in range(2):
        rollout, memory, _ = ppo.collect(learner, fleet, memory)
        assert rollout.episode_numbers.max() == 1
        torch.testing.assert_close(learner.replay_latents(rollout)[:, -1], memory.latent.T)


def test_advantages_stop_at_the_end_of_an_episode():
    recipe, ends = ppo.Recipe(discount=0.5, trace_decay=1.0), torch.tensor([[False, True, False]])
    advantages = ppo.estimate_advantages(torch.ones(1, 3), torch.zeros(1, 3), torch.tensor([[10.0]]), ends, recipe)
    assert advantages.tolist() == [[1.5, 1.0, 6.0]]


def test_the_gain_search_leaves_one_improved_set_of_gains():
    controller = new_controller("observer")
    curve = search_gains(controller, 1)
    assert controller.gains.shape == new_controller("observer").gains.shape
    assert min(point["error_m"] for point in curve) < 0.25


@pytest.mark.parametrize("kind", ["default", "ppo-latent"])
def test_the_latent_is_bounded_and_no_weight_changes_in_flight(kind):
    controller, latents = load_model(kind).controller, []
    episodes = draw_episodes([orbit], [Condition(noise_scale=20, wind_mps=30)], 4, 0, duration_s=3)
    fly_episodes(controller, episodes, watch=lambda memory: latents.append(memory.latent))
    assert torch.stack(latents).shape[1] == 32 and 0.3 < torch.stack(latents).abs().max() <= 1
    torch.testing.assert_close(controller.state_dict(), load_model(kind).controller.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("kind", KINDS)
def test_models_survive_a_round_trip(kind, tmp_path):
    model = load_model(kind)
    save_model(model, tmp_path / "pilot.safetensors")
    loaded = load_model(tmp_path / "pilot.safetensors")
    assert loaded.config.curve == model.config.curve and loaded.config.kind == kind
    torch.testing.assert_close(loaded.controller.state_dict(), model.controller.state_dict())


def test_a_format_1_pilot_keeps_its_network_and_has_no_limit_on_its_rates(tmp_path):
    weights = new_controller("default").state_dict()
    del weights["angular_accelerations_radps2"]
    weights |= {"update.0.weight": torch.randn(64, 112), "policy.0.weight": torch.randn(96, 112)}
    safetensors.torch.save_file(weights, tmp_path / "old", {"homing.pilot": '{"format_version": 1, "kind": "default"}'})
    save_model(load_model(tmp_path / "old"), tmp_path / "saved again")
    for name in ("old", "saved again"):
        controller, (features, wander, latent) = (
            load_model(tmp_path / name).controller,
            torch.randn(114).split([80, 2, 32]),
        )
        torch.testing.assert_close(
            controller.policy[0].weight @ torch.cat([features, wander, latent]),
            weights["policy.0.weight"] @ torch.cat([features, latent]),
        )
        assert controller.angular_accelerations_radps2.min() >= 1e6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        ((SHIPPED / "default.safetensors").read_bytes()[:-100], "damaged"),
        (safetensors.torch.save({"other": torch.zeros(1)}), "not a Homing pilot"),
        (safetensors.torch.save({}, {"homing.pilot": '{"kind": "pd", "format_version": 99}'}), "Upgrade"),
        (safetensors.torch.save({"gains": torch.ones(3)}, {"homing.pilot": '{"kind": "pd"}'}), "damaged"),
    ],
    ids=["empty", "truncated", "foreign", "newer", "wrong shape"],
)
def test_bad_model_files_are_refused(content, cause, tmp_path):
    (tmp_path / "pilot.safetensors").write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        load_model(tmp_path / "pilot.safetensors")


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_in_a_tick_is_tied_to_the_cpu(kind):
    """PyTorch's meta device stands in for a GPU: it refuses to mix with CPU tensors."""
    fleet = Fleet(draw_episodes([hold], [Condition()], 2, 0))
    parts = fleet.simulator.physics, fleet.simulator.state, fleet.target()
    physics, state, target = (map_tensors(lambda tensor: tensor.to("meta"), part) for part in parts)
    controller, draws = new_controller(kind).to("meta"), torch.empty(7, 3, 2, device="meta")
    sensed = sensors.sense(physics, state, draws[:4])
    command, _ = controller(controller.start(sensed, target), sensed, target, physics.max_thrust_mps2)
    state = dynamics.advance(physics, dynamics.solve_response(physics), state, command, draws[4, :2])
    assert sensors.wander(physics, state, draws[5:]).motion.position_m.is_meta
