"""Writes a pilot as one ONNX file.

A runtime spends its time starting small operations, not computing. So the control law is traced to single numbers,
`folding` joins all that is linear, and `stages` and `writing` put what is left together as a few wide operations.
"""
