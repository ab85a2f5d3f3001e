"""Generated projects with seeded dependencies."""

import json
import random
import subprocess

SOURCE = """\
#include <map>
#include <sstream>
#include <string>
template <int N> int fill() {{
  std::map<std::string, int (*)[N + 1]> table;
  std::ostringstream text;
  text << N;
  table[text.str()] = nullptr;
  if constexpr (N > 0) return fill<N - 1>() + table.size(); else return 0;
}}
int {name}() {{ return fill<{weight}>(); }}
"""
CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project({name} CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(Threads REQUIRED)
file(GLOB sources *.cpp)
add_library({name} SHARED ${{sources}})
install(TARGETS {name})
"""


def dependencies(count):
    """Each project needs up to three earlier ones."""
    chance = random.Random(count)
    names = [f"p{index:04}" for index in range(count)]
    return {name: chance.sample(names[:index], min(index, chance.randint(0, 3))) for index, name in enumerate(names)}


def cmake_project(name):
    """Most have a file or two, and a few have many."""
    chance = random.Random(name)
    count = min(12, int(chance.paretovariate(1.2)))
    sources = {f"{n}.cpp": SOURCE.format(name=f"{name}_{n}", weight=chance.randint(1, 12)) for n in range(count)}
    return {"CMakeLists.txt": CMAKE.format(name=name), **sources}, {"cmake": {}}


def copied_project(name):
    return {name: name}, {"script": {"install": 'cp "$SOURCE_DIR"/* "$INSTALL_DIR"'}}


def generate(workspace, count, project):
    graph = dependencies(count)
    for name, depends in graph.items():
        files, recipe = project(name)
        (folder := workspace.root / "upstream" / name).mkdir(parents=True)
        for path, text in files.items():
            (folder / path).write_text(text)
        commit = "git init -q && git add . && git -c user.name=babs -c user.email=babs@localhost commit -qm ."
        subprocess.run(commit, shell=True, cwd=folder, check=True)
        recipe |= {"source": {"git": str(folder)}, "depends": depends}
        (workspace.root / f"recipes/{name}.yaml").write_text(json.dumps(recipe))
    (workspace.root / "babs.yaml").write_text(json.dumps({"build": list(graph)}))
    return graph


def as_buildstream(folder, graph):
    (folder / "project.conf").write_text("name: generated\nmin-version: 2.0\nelement-path: elements\n")
    (folder / "elements").mkdir()
    (folder / "elements/all.bst").write_text(json.dumps({"kind": "stack", "depends": [f"{n}.bst" for n in graph]}))
    for name, depends in graph.items():
        sources = [{"kind": "local", "path": f"upstream/{name}/{name}"}]
        element = {"kind": "import", "sources": sources, "depends": [f"{other}.bst" for other in depends]}
        (folder / f"elements/{name}.bst").write_text(json.dumps(element))
