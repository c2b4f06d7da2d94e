import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from homing.errors import InputError
from homing.flight.simulation import gym
from homing.flight.simulation.conditions import Condition

HOVER = np.array([2 * 9.81 / 20 - 1, 0, 0, 0], dtype=np.float32)
CUT_THRUST = np.array([-1, 0, 0, 0], dtype=np.float32)


@pytest.mark.filterwarnings("error")
def test_the_environment_passes_gymnasiums_checker():
    check_env(gymnasium.make("homing/Flight-v0").unwrapped)


@pytest.mark.parametrize(("action", "crashes"), [(HOVER, False), (CUT_THRUST, True)])
def test_a_time_out_is_told_from_a_crash(action, crashes):
    environment = gym.FlightEnv("go_to", Condition())
    environment.reset(seed=0)
    steps, terminated, truncated = 0, False, False
    while not (terminated or truncated):
        _, _, terminated, truncated, info = environment.step(action)
        steps += 1
    assert (terminated, info["crashed"], truncated, steps == 500) == (crashes, crashes, not crashes, not crashes)


def test_vector_environments_reset_each_vehicle_on_its_next_step():
    environments = gymnasium.make_vec("homing/Flight-v0", num_envs=2, task="go_to", condition=Condition())
    environments = gymnasium.wrappers.vector.RecordEpisodeStatistics(environments)
    first, _ = environments.reset(seed=0)
    np.testing.assert_array_equal(first, environments.reset(seed=0)[0])
    steps = [environments.step(np.stack([HOVER, CUT_THRUST])) for _ in range(500)]
    observations, rewards, terminated, truncated, _ = map(np.array, zip(*steps, strict=True))
    assert all(observation in environments.observation_space for observation in observations)
    assert not terminated[:, 0].any() and np.flatnonzero(truncated[:, 0]).tolist() == [499]
    crashes = np.flatnonzero(terminated[:-1, 1])
    assert len(crashes) > 5 and not truncated[:, 1].any()
    assert (rewards[crashes, 1] < -10).all() and (rewards[crashes + 1, 1] == 0).all()


def test_bad_tasks_and_actions_are_refused():
    with pytest.raises(InputError, match="orbit"):
        gym.FlightEnv("loop")
    environment = gym.FlightEnv()
    environment.reset(seed=0)
    with pytest.raises(InputError, match="finite"):
        environment.step(np.full(4, np.nan))
