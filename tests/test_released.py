"""Users keep copies of release 0.1.0's notebooks, so every name that those show must stay where it is."""

import ast
import json
import types
import zipfile
from pathlib import Path

import pytest

COURSE = zipfile.ZipFile(Path(__file__).with_name("course-0.1.0.zip"))


@pytest.mark.parametrize("name", [name for name in COURSE.namelist() if name.startswith("student/")])
def test_a_released_notebook_finds_all_that_it_names(name):
    cells = [cell for cell in json.loads(COURSE.read(name))["cells"] if cell["cell_type"] == "code"]
    nodes = list(ast.walk(ast.parse("\n".join("".join(cell["source"]) for cell in cells))))
    names = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            exec(ast.unparse(node), names)
    modules = {key: value for key, value in names.items() if isinstance(value, types.ModuleType)}
    used = {
        (node.value.id, node.attr)
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules
    }
    assert any(module == "fp" for module, _ in used)
    assert [
        (module, attribute) for module, attribute in used if not hasattr(modules[module], attribute)
    ] == []
