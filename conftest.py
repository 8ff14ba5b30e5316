"""Settings for the whole test run, and what nbval lacks.

It gets a numeric tolerance, fails a notebook that was stripped of its outputs or stored with a failed check,
and tries each exercise's check on the student's blank, in the kernel that is running anyway.
"""

import os
import re
import tempfile
from decimal import Decimal

import pytest
from nbval.plugin import IPyNbCell

from facepaper.cli.material.copies import blank
from facepaper.report.own_kernel import absolute_settings, thread_limits

RELATIVE = Decimal("0.005")
ZERO = Decimal("1e-9")
NUMBER = re.compile(r"(?<![\w.])(-?\d+\.?\d*(?:e[-+]?\d{1,3})?)(?!\w)")


def pytest_configure(config):
    # Set before any worker or kernel starts, so that they all share one cache.
    os.environ.update(absolute_settings(), FACEPAPER_STATIC="1")
    if config.getoption("numprocesses", None):
        os.environ.update(thread_limits(1))
    os.environ.pop("MPLBACKEND", None)
    if not os.environ.get("FACEPAPER_CACHE"):
        cache = tempfile.TemporaryDirectory(prefix="facepaper-test-cache-")
        config.add_cleanup(cache.cleanup)
        os.environ["FACEPAPER_CACHE"] = cache.name


def close(first, second):
    """Whole numbers must be equal. Others may differ by 0.5 % and one unit of the last printed digit."""
    first, second = Decimal(first), Decimal(second)
    size, last_digit = max(abs(first), abs(second)), min(first.as_tuple()[2], second.as_tuple()[2])
    if last_digit == 0:
        return first == second
    return size < ZERO or abs(first - second) <= RELATIVE * size + Decimal(10) ** last_digit


class Tolerant(str):
    """Text that equals another if their numbers are close and the rest differs only in spacing."""

    def __eq__(self, other):
        ours, theirs = NUMBER.split(self), NUMBER.split(other)
        same_words = [part.split() for part in ours[::2]] == [part.split() for part in theirs[::2]]
        return same_words and all(map(close, ours[1::2], theirs[1::2]))

    def __ne__(self, other):
        return not self == other


class CheckKnowsBlank(pytest.Item):
    def __init__(self, *, solution, check, **arguments):
        super().__init__(**arguments)
        self.solution, self.check = solution, check

    def runtest(self):
        source, messages = f"{blank(self.solution.source)}\n{self.check.source}", []
        client = self.parent.kernel.kc
        client.execute_interactive(source, stop_on_error=False, timeout=600, output_hook=messages.append)
        shown = (message["content"].get("metadata", {}).get("facepaper", {}) for message in messages)
        if (outcomes := [each["outcome"] for each in shown if "outcome" in each]) != ["not tried"]:
            pytest.fail(f"On a blank answer this check showed {outcomes}\n\n{source}", pytrace=False)


def pytest_collection_modifyitems(items):
    extended = []
    for item in items:
        if isinstance(item, IPyNbCell):
            item.sanitize = lambda output: Tolerant(output) if isinstance(output, str) else output
            item.parent.skip_compare = {*item.parent.skip_compare, "text/html", "stderr"}
            if "solution" in item.cell.metadata.get("tags", []):
                code = [cell for cell in item.parent.nb.cells if cell.cell_type == "code"]
                cells = {"solution": item.cell, "check": code[item.cell_num + 1]}
                extended.append(CheckKnowsBlank.from_parent(item.parent, name=f"{item.name} blank", **cells))
        extended.append(item)
    items[:] = extended


def pytest_runtest_call(item):
    if isinstance(item, IPyNbCell) and item.cell.source.strip() and item.cell.execution_count is None:
        pytest.fail("This cell has no stored run to compare with: use `make notebooks`.", pytrace=False)
    for output in item.cell.get("outputs", []) if isinstance(item, IPyNbCell) else []:
        if (shown := output.get("metadata", {}).get("facepaper", {})).get("outcome", "right") != "right":
            pytest.fail(f"A shipped solution fails its check: {shown['message']}", pytrace=False)
