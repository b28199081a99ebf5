"""The field and the four layouts from their definitions in docs/methods.md, with none of the kernel's code."""

import h5py
import numpy as np


def _scramble(value):
    value = value * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return value ^ (value >> np.uint64(32))


def field(mesh, mu, step, planes=None):
    """All of it, or some planes along vpar."""
    shape = [mesh[axis] for axis in ("vpar", "phi", "theta", "r")]
    ranges = [np.array(planes) if planes is not None else np.arange(shape[0]), *map(np.arange, shape[1:])]
    indices = np.ix_(*ranges)
    smooth = 1 / (mu + 1)
    for index, length in zip(indices, shape, strict=True):
        smooth = smooth * (1 / (1 + ((2 * index + 1 - length) / length) ** 2))
    seed = _scramble(np.array([(step << 32) + mu + 1], dtype=np.uint64))
    noise = _scramble(seed + np.ravel_multi_index(indices, shape).astype(np.uint64))
    low = np.uint64(0xFFFFFFFF)
    return ((smooth.view(np.uint64) & ~low) | (noise & low)).view(np.float64)


def blocks(array, ranks_r, ranks_theta):
    """In rank order: r is fastest."""
    return [
        block
        for strip in np.array_split(array, ranks_theta, axis=2)
        for block in np.array_split(strip, ranks_r, axis=3)
    ]


def assemble(paths, shape):
    """The global array, from what the files of one mu say about themselves."""
    whole = np.full(shape, np.nan)
    for path in paths:
        with h5py.File(path, "r") as file:
            f = file["f"]
            if f.ndim == 5:
                placed = [
                    (offset, f[layer][tuple(map(slice, extent))])
                    for layer, (offset, extent) in enumerate(zip(file["offset"], file["extent"], strict=True))
                ]
            else:
                placed = [(f.attrs.get("offset", [0] * 4), f[...])]
        for offset, block in placed:
            whole[tuple(slice(start, start + n) for start, n in zip(offset, block.shape, strict=True))] = block
    return whole


def advance(array, sweeps):
    """The time loop's stencil, from its definition in docs/resilience.md."""
    for _ in range(sweeps):
        along_r, along_theta = (np.roll(array, 1, axis) + np.roll(array, -1, axis) for axis in (3, 2))
        array = 0.5 * array + 0.125 * (along_r + along_theta) + 1 / 1024
    return array
