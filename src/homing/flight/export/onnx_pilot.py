"""A control law as an ONNX model."""

import onnx

from homing.flight.controller import Controller
from homing.flight.export.folding import fold
from homing.flight.export.writing import write_graph
from homing.flight.flat_law import FlatLaw
from homing.flight.tracing.tracer import trace
from homing.flight.vehicle import MASS_KG, MAX_THRUST_N, PREVIEW_TICKS, TICK_S

DESCRIPTION = f"""Homing's pilot. Run it every {TICK_S:g} s. All values are float32 rows, in SI units.
World axes are east, north, up. Body axes are forward, left, up.
sensed: position, velocity, quaternion (w, x, y, z; body to world), body rates.
target: position, velocity, the acceleration now and every {PREVIEW_TICKS.step * TICK_S:g} s up to \
{PREVIEW_TICKS[-1] * TICK_S:g} s ahead, yaw (anticlockwise from east).
state: zeros to begin a flight, and then the last next_state.
command: thrust, then roll, pitch and yaw rates."""


def to_onnx(controller: Controller, mass_kg: float = MASS_KG, max_thrust_n: float = MAX_THRUST_N) -> onnx.ModelProto:
    law = FlatLaw(controller, mass_kg, max_thrust_n)
    (sensed, target, state), (command, next_state) = fold(trace(law, law.sizes))
    inputs = {"sensed": sensed, "target": target, "state": state}
    model = write_graph("homing_pilot", inputs, {"command": command, "next_state": next_state})
    model.doc_string = DESCRIPTION
    onnx.helper.set_model_props(model, {"mass_kg": str(mass_kg), "max_thrust_n": str(max_thrust_n)})
    return model
