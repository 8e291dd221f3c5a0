"""The shape of the source, as docs/architecture.md describes it."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import folkmoot

SOURCE = Path(folkmoot.__file__).parent


def test_no_module_imports_itself_however_indirectly():
    graph = grimp.build_graph("folkmoot", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules)


def test_a_search_for_a_class_finds_one():
    files = defaultdict(list)
    # The HTTP API's classes keep the names that its OpenAPI document gives them.
    api = {SOURCE / "web/schemas.py", SOURCE / "web/routes/completions.py"}
    for file in set(SOURCE.rglob("*.py")) - api:
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                files[node.name].append(file.relative_to(SOURCE).as_posix())
    assert {name: found for name, found in files.items() if len(found) > 1} == {}
