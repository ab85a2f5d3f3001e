"""The dependency graph as text. `needs` maps each recipe to its direct dependencies."""

from collections.abc import Iterator

Needs = dict[str, list[str]]


def as_tree(needs: Needs) -> Iterator[str]:
    needed = {name for names in needs.values() for name in names}
    shown = set()
    stack = [(name, "", "") for name in sorted(needs.keys() - needed, reverse=True)]
    while stack:
        name, branch, indent = stack.pop()
        is_repeat = name in shown and bool(needs[name])
        yield f"{branch}{name} (see above)" if is_repeat else f"{branch}{name}"
        shown.add(name)
        for index, child in enumerate([] if is_repeat else reversed(needs[name])):
            stack.append((child, indent + ("├─ " if index else "└─ "), indent + ("│  " if index else "   ")))


def as_dot(needs: Needs) -> Iterator[str]:
    yield "digraph babs {"
    yield from (f'  "{name}";' for name in needs)
    yield from (f'  "{name}" -> "{other}";' for name, others in needs.items() for other in others)
    yield "}"


def as_mermaid(needs: Needs) -> Iterator[str]:
    # Numbered, because a name such as `end` means something to Mermaid.
    node = {name: f"n{index}" for index, name in enumerate(needs)}
    yield "graph TD"
    yield from (f'  {node[name]}["{name}"]' for name in needs)
    yield from (f"  {node[name]} --> {node[other]}" for name, others in needs.items() for other in others)
