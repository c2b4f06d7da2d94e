"""Takes batched PyTorch code apart into arithmetic on single numbers.

For one vehicle, a control law is hundreds of operations on a few numbers each, and PyTorch spends its time starting
them, not computing. So `tracer` runs the code once and records a `program`, which `python` turns into a plain function
and `flight.export` into ONNX. The laws and the dynamics are thus written only once.
"""
