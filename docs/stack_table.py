"""Prints the table of stack.md from the recipes. A test keeps the two alike."""

from rocmbuild.model.settings import Settings
from rocmbuild.resolve.loader import load_catalog
from rocmbuild.workspace.paths import BUNDLED, Workspace

HEADING = ["recipe", "version", "besides git", "evidence", "leaves out", "CPU min", "job MB", "disk MB"]

catalog = load_catalog(Workspace(BUNDLED), Settings())
rows = [HEADING, ["---"] * len(HEADING)]
for name in sorted(catalog.recipes, key=lambda name: (catalog.entries[name].file.parent.name, name.lower())):
    recipe = catalog.recipes[name]
    source = recipe.source
    origins = {"Debian": source and source.debian, "PyPI": source and source.pypi, "stand-in": recipe.stand_in}
    evidence = recipe.best_evidence + "; stand-in built" * (recipe.evidence.get("stand-in") == "built")
    costs = [f"{figure:g}" if figure else "" for figure in recipe.cost.model_dump().values()]
    others = ", ".join(origin for origin, has in origins.items() if has)
    rows.append([name, source.version[:14] if source else "", others, evidence, " ".join(recipe.unsupported), *costs])
print("\n".join(f"| {' | '.join(row)} |" for row in rows))
