"""The self-check that follows each exercise."""

from typing import Any

import numpy as np


class WrongAnswer(AssertionError):
    """An exercise is blank, or its answer is wrong."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback, which would be of no use to a student."""
        return [f"Not yet. {self}"]


def check(answer: Any, expected: Any, hint: str = "", tolerance: float = 1e-6) -> None:
    """Print "Correct.", or raise an AssertionError that says what is wrong without giving the answer away.

    Numbers may differ by ``tolerance``, absolute or relative. Text may differ in case and outer spaces.
    """
    if fault := _fault(answer, expected, tolerance):
        raise WrongAnswer(f"{fault} Hint: {hint}" if hint else fault)
    print("Correct.")


def _fault(answer: Any, expected: Any, tolerance: float) -> str:
    if answer is None:
        return "The answer is None: is a return missing?"
    try:
        ours, theirs = _as_array(expected), _as_array(answer)
    except ValueError:
        return "The parts of the answer differ in length."
    if theirs.dtype == object and any(value is ... for value in theirs.flat):
        return "The answer is still blank."
    if theirs.shape != ours.shape:
        return f"The answer is {_shape(theirs)}, but should be {_shape(ours)}."
    if ours.dtype.kind not in "biufc":
        fold = np.vectorize(lambda value: str(value).strip().casefold(), otypes=[object])
        wrong = fold(theirs) != fold(ours)
    elif theirs.dtype.kind not in "biufc":
        return f"The answer should be made of numbers, not of {type(theirs.item(0)).__name__}."
    else:
        wrong = ~np.isclose(theirs, ours, rtol=tolerance, atol=tolerance, equal_nan=True)
    if not np.any(wrong):
        return ""
    if ours.ndim == 0:
        return f"{theirs.item()!r} is not the right value."
    first = np.argwhere(wrong)[0].tolist()
    return (
        f"The shape is right, but {np.sum(wrong)} of {ours.size} values are wrong; the first is at {first}."
    )


def _as_array(value: Any) -> np.ndarray:
    if isinstance(value, dict):
        value = sorted(value.items())
    array = np.asarray(sorted(value) if isinstance(value, set) else value)
    return np.asarray(array.tolist()) if array.dtype == object else array


def _shape(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single value"
