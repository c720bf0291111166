"""WGSL on WebGPU adapters. Only `driver.py` imports wgpu, and it runs in a process of its own."""
