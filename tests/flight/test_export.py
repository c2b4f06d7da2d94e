import re
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from homing.flight.export.checking import compare, trial_for
from homing.flight.export.folding import fold
from homing.flight.export.onnx_pilot import to_onnx
from homing.flight.export.writing import write_graph
from homing.flight.pilots.models import KINDS, load_model
from homing.flight.simulation.suites import HARD_SUITE
from homing.flight.tracing.tracer import trace
from homing.flight.vehicle import Motion, Target


@cache
def exported(kind):
    return to_onnx(load_model(kind).controller)


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


@pytest.mark.parametrize("kind", KINDS)
def test_every_pilot_matches_pytorch_over_a_whole_flight(kind):
    onnx.checker.check_model(exported(kind), full_check=True)
    assert {node.domain for node in exported(kind).graph.node} == {""}
    condition = replace(HARD_SUITE["everything"], rate_bias_radps=0.3) if kind == "default" else trial_for(1, 20)
    found = compare(exported(kind).SerializeToString(), load_model(kind).controller, condition)
    assert (
        found.thrust_difference_n < 5e-3 and found.rate_difference_radps < 2e-3 and found.position_difference_m < 1e-4
    )


def test_the_comparison_tells_two_pilots_apart():
    found = compare(exported("pd").SerializeToString(), load_model("observer").controller, trial_for(1, 20))
    assert found.position_difference_m > 0.01


@pytest.mark.parametrize("kind", ["default", "observer"])
def test_it_matches_far_from_its_course_where_every_limit_acts(kind):
    session, controller, rng = session_of(exported(kind)), load_model(kind).controller, np.random.default_rng(0)
    for size in np.geomspace(0.01, 10, 40):
        state, memory = np.zeros(session.get_inputs()[-1].shape, np.float32), None
        for _ in range(3):
            sensed, target = ((size * rng.normal(size=(1, count))).astype(np.float32) for count in (13, 28))
            sensed[0, 6:10] /= np.linalg.norm(sensed[0, 6:10])
            command, state = session.run(None, {"sensed": sensed, "target": target, "state": state})
            motion = Motion(*torch.from_numpy(sensed).view(-1, 1).split([3, 3, 4, 3]))
            position, velocity, preview, yaw = torch.from_numpy(target).view(-1, 1).split([3, 3, 21, 1])
            wanted = Target(position, velocity, preview.reshape(7, 3, 1), yaw[0])
            expected, memory = controller(
                memory or controller.start(motion, wanted), motion, wanted, torch.tensor([20.0])
            )
            np.testing.assert_allclose(command, expected.T, atol=5e-3)
            assert 0 <= command[0, 0] <= 20 and np.abs(command[0, 1:]).max() <= 6.001


def compiled(function):
    (a, b), (output,) = fold(trace(lambda a, b: [function(a, b)], [4, 4]))
    return session_of(write_graph("test", {"a": a, "b": b}, {"out": output}))


@pytest.mark.parametrize(
    "function",
    [
        torch.atan2,
        lambda a, b: torch.where((a >= 0) & ~(b <= 0), a, b),
        lambda a, b: (a * b).remainder(1.5) + a.abs().log1p(),
        lambda a, b: torch.where(a < 0, b, a.sigmoid()).minimum(b).clamp(-0.5, 0.5),
        lambda a, b: (1 / (3 * (a.square() + 1).sqrt())).rsqrt().cumsum(0) * b.amin(0) * (a * b).amax(0),
    ],
)
def test_compiled_functions_equal_their_originals(function):
    session, rng = compiled(function), np.random.default_rng(0)
    axes = np.array([[[0, 0, 1, -1]], [[1, -1, 0, 0]]])
    for a, b in np.array([axes, *rng.normal(size=(50, 2, 1, 4))], np.float32):
        expected = function(torch.from_numpy(a[0]), torch.from_numpy(b[0]))
        np.testing.assert_allclose(session.run(None, {"a": a, "b": b})[0][0], expected, atol=1e-5, rtol=1e-5)


def test_the_documented_example_flies_with_onnxruntime_alone(homing, tmp_path):
    page = (Path(__file__).parents[2] / "docs/exporting.md").read_text("utf-8")
    assert "weight" in homing("export", "pilot", "--out", tmp_path / "pilot.onnx", "--mass", 3, fails=True)
    report = homing("export", "pilot", "--out", tmp_path / "pilot.onnx", "--mass", 1.5, "--max-thrust", 35, "--json")
    assert report["position_difference_m"] < 1e-4
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    code = f"import sys\nsys.modules['torch'] = sys.modules['homing'] = None\n{code}"
    output = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    np.testing.assert_allclose([float(word) for word in output.stdout.split()], [1, 0, 2], atol=0.02)
