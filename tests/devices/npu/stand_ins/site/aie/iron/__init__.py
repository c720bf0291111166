"""Stands in for IRON 1.4: its parameters and checks, for one worker that calls one kernel.

The module that it prints is JSON for the stand-in aiecc, not MLIR.
"""

import json
import math
import typing

import numpy as np


def _require(condition, message):
    if not condition:
        raise ValueError(message)


def _bytes(array_type):
    _require(typing.get_origin(array_type) is np.ndarray, f"{array_type} is not an array type")
    shape, dtype = typing.get_args(array_type)
    _require(isinstance(shape, tuple) and min(shape) > 0, f"bad shape {shape}")
    return math.prod(shape) * np.dtype(typing.get_args(dtype)[0]).itemsize


class Kernel:
    def __init__(self, name, object_file_name, arg_types=None, *, stack_size_override=None):
        self.name, self.file, self.types = name, object_file_name, arg_types or []
        self.override, self.resolved, self.calls = stack_size_override, False, []

    def __call__(self, *args):
        _require(self.resolved, "Kernel must be resolved before it can be called.")
        _require([arg.type for arg in args] == self.types, "'func.call' op operand type mismatch")
        _require(all(arg.held for arg in args), "an object is used after its release")
        self.calls.append([arg.name for arg in args])


class Buffer:
    def __init__(self, type=None, initial_value=None, name=None):
        _require(initial_value is None and name, "the stand-in takes a named buffer with no value")
        self.type, self.name, self.held = type, name, False


class ObjectFifo:
    def __init__(self, obj_type, *, depth=2, name=None):
        _require(depth >= 1, "Default ObjectFifo depth must be > 0")
        self.type, self.depth, self.name = obj_type, depth, name
        self.held, self.releases, self.ends, self.transfers = False, 0, [], []

    def prod(self):
        return _End(self, producer=True)

    def cons(self):
        return _End(self, producer=False)


class _End:
    def __init__(self, fifo, producer):
        self.fifo, self.producer, self.owner = fifo, producer, None
        fifo.ends.append(self)

    def acquire(self, num_elem):
        _require(isinstance(self.owner, Worker) and num_elem == 1, "a worker acquires one object")
        self.fifo.held = True
        return self.fifo

    def release(self, num_elem):
        _require(self.fifo.held and num_elem == 1, "an object is released that is not held")
        self.fifo.held = False
        self.fifo.releases += 1

    def fill(self, source, *, wait=False):
        _require(self.producer, "fill() needs a producer handle")
        self._transfer(source)

    def drain(self, dest, *, wait=False):
        _require(not self.producer, "drain() needs a consumer handle")
        _require(wait, "without wait=True the run ends before the data is back")
        self._transfer(dest)

    def _transfer(self, host):
        _require(isinstance(self.owner, Runtime) and isinstance(host, _HostBuffer), "not in a sequence")
        self.fifo.transfers.append(host)


class _HostBuffer(typing.NamedTuple):
    number: int
    size: int


def _own(owner, args):
    for arg in args:
        _require(not isinstance(arg, ObjectFifo), "Cannot give an ObjectFifo directly; give a handle")
        if isinstance(arg, _End):
            _require(arg.owner is None, "Endpoint already set for ObjectFifoHandle")
            arg.owner = owner


class Worker:
    def __init__(self, core_fn, fn_args=None, *, stack_size=None):
        self.function, self.args, self.stack_size = core_fn, fn_args or [], stack_size or 1024
        _require(self.stack_size % 64 == 0, "the stack must keep the alignment of AIE2P")
        _own(self, self.args)


class Runtime:
    def __init__(self, seq_fn, fn_args=None):
        self.function, self.args = seq_fn, fn_args or []
        _own(self, self.args)


class Program:
    def __init__(self, device, rt, workers=None):
        _require(not isinstance(device, type), "Program takes an instance of a device")
        self.device, self.runtime, (self.worker,) = device, rt, workers

    def resolve_program(self):
        args = self.worker.args
        (kernel,) = [arg for arg in args if isinstance(arg, Kernel)]
        buffers = [arg for arg in args if isinstance(arg, Buffer)]
        ends = [arg for arg in args if isinstance(arg, _End)]
        kernel.resolved = True
        for buffer in buffers:
            buffer.held = True
        self.worker.function(*args)
        numbers = iter(range(len(self.runtime.args)))
        self.runtime.function(
            *(a if isinstance(a, _End) else _HostBuffer(next(numbers), _bytes(a)) for a in self.runtime.args)
        )
        names = [kernel.name, *(buffer.name for buffer in buffers), *(end.fifo.name for end in ends)]
        _require(len(set(names)) == len(names), "redefinition of a symbol")
        (call,) = kernel.calls
        design = {
            "device": self.device.name,
            "function": kernel.name,
            "link_with": kernel.file,
            "arguments": call,
            "stack_size": self.worker.stack_size,
            "stack_size_override": kernel.override,
            "buffers": {buffer.name: {"bytes": _bytes(buffer.type)} for buffer in buffers},
            "fifos": {end.fifo.name: _describe(end) for end in ends},
        }
        return json.dumps(design)


def _describe(end):
    fifo = end.fifo
    sides = sorted((other.producer, other.owner is None) for other in fifo.ends)
    _require(sides == [(False, False), (True, False)], f"{fifo.name} needs one producer and one consumer")
    _require(fifo.releases == 1 and not fifo.held, f"the core must release {fifo.name} once, or it hangs")
    (host,) = fifo.transfers
    return {
        "direction": "out" if end.producer else "in",
        "bytes": _bytes(fifo.type),
        "depth": fifo.depth,
        "host_buffer": host.number,
        "host_bytes": host.size,
    }
