"""Turns a selection into the graph that is executed. It reads no file and asks the host nothing."""

import os
from dataclasses import replace
from pathlib import Path

from rocmbuild.host.process import TOLERANT_ASAN
from rocmbuild.model.graph import Graph, reachable
from rocmbuild.model.node import COMPILER, CONDA_FORGE, PYTHON, Node
from rocmbuild.model.settings import Settings
from rocmbuild.resolve.build_types import PRELOAD_ASAN, with_build_type
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.resolve.render import render_checks, render_spec, render_test
from rocmbuild.resolve.selection import Selection


def resolve(catalog: Catalog, settings: Settings, selection: Selection) -> Graph:
    compiled = selection.recipes.keys() - selection.alternatives.keys()
    sanitized = {name for name in compiled if catalog.build_type(name, settings.build_type) == "asan"}
    return Graph([_node(name, catalog, settings, selection, sanitized) for name in selection.recipes], selection.dag)


def _node(name: str, catalog: Catalog, settings: Settings, selection: Selection, sanitized: set[str]) -> Node:
    entry, recipe, alternatives = catalog.entries[name], selection.recipes[name], selection.alternatives
    alternative, dependencies, declared = alternatives.get(name), selection.dependencies[name], entry.recipe
    skipped_targets = selection.unserved(name, settings.targets) if recipe.gpu else {}
    skipped_optional = {
        other: cost
        for typed, cost in declared.optional.items()
        if (other := catalog.name(typed)) not in selection.dag[name]
        or (other in alternatives and alternatives[other].is_empty)
    }
    spec = render_spec(
        recipe,
        release=catalog.release.rocm_version,
        targets=[target for target in settings.targets if recipe.gpu and target not in skipped_targets],
        optional={typed: catalog.name(typed) not in skipped_optional for typed in recipe.optional},
        has_sdk_compiler=COMPILER in dependencies,
    )
    files = {place: entry.file.parent / path for place, path in recipe.files.items()}
    if not alternative:
        edited_in = Path(os.path.normpath(files["."])) if "." in files and not recipe.source else entry.checkout
        spec = with_build_type(spec, catalog.build_type(name, settings.build_type), edited_in)
    if has_asan := not sanitized.isdisjoint((name, *dependencies)):
        spec = replace(spec, variables=TOLERANT_ASAN | spec.variables)
    preamble = PRELOAD_ASAN if has_asan else ""
    linked: frozenset[str] = frozenset()
    # Only a recipe that lists what it runs is known to do no more than link the rest.
    if settings.stop_at_interface and "runs" in recipe.model_fields_set:
        linked = frozenset(dependencies) - reachable(selection.dag, [*map(catalog.name, recipe.runs), PYTHON])
    return Node(
        name=name,
        pin=(alternative and alternative.stand_in) or recipe.pin,
        patches=entry.patches if recipe.source else [],
        ready_made=alternative.origin if alternative else CONDA_FORGE if recipe.conda_forge else "",
        is_public=entry.is_public,
        python=selection.sdk_python if selection.sdk_python and PYTHON in dependencies else selection.host_python,
        spec=spec,
        checks=render_checks(recipe, preamble),
        tests={
            title: render_test(
                test, spec, entry.file.parent, preamble, entry.has_published(f"tests.{title}"), not alternative
            )
            for title, test in recipe.tests.items()
        },
        files=files,
        dependencies=dependencies,
        linked=linked,
        skipped_targets=skipped_targets,
        skipped_optional=skipped_optional,
        build_only=recipe.build_only,
        cost=recipe.cost,
        description={
            "version": declared.version or spec.release,
            "license": declared.license,
            "run_packages": declared.run_packages,
        },
    )
