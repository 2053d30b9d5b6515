"""Tensors of torch, JAX and TensorFlow as NumPy arrays, without importing those libraries."""

from typing import Any

import numpy as np


def is_tensor(value: object) -> bool:
    kind = type(value)
    return (
        hasattr(kind, "detach")
        or hasattr(kind, "toarray")
        or kind.__module__.startswith(("jax", "tensorflow"))
        or (isinstance(value, np.ndarray | np.generic) and _is_narrow(value))
    )


def without_tensors(values: Any) -> Any:
    """A tensor as an array, and a list of tensors as one of arrays. Anything else as it is."""
    if is_tensor(values):
        return _as_numpy(values)
    holds_objects = getattr(values, "dtype", None) == "object" and getattr(values, "ndim", 0) == 1
    if isinstance(values, list | tuple) or holds_objects:
        first = next((each for each in values if each is not None), None)
        if is_tensor(first) or (isinstance(first, list | tuple) and any(map(is_tensor, first[:1]))):
            return [without_tensors(each) for each in values]
    return values


def _as_numpy(tensor: Any) -> Any:
    if hasattr(tensor, "toarray"):  # A sparse matrix, as scikit-learn's one-hot encoder gives.
        return tensor.toarray()
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().cpu()
        tensor = (tensor.float() if _is_narrow(tensor) else tensor).numpy()
    array = np.asarray(tensor)
    return (array.astype(np.float32) if _is_narrow(array) else array)[()]


def _is_narrow(values: Any) -> bool:
    """Of a floating type that NumPy itself lacks."""
    return any(each in str(values.dtype) for each in ("bfloat16", "float8"))
