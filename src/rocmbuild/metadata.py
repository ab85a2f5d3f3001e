"""What babs's own package says of itself."""


def version() -> str:
    import importlib.metadata

    return importlib.metadata.version("rocmbuild")


def requirements(extra: str = "") -> list[str]:
    """Those of one extra, or else those that babs always has."""
    import importlib.metadata

    declared = importlib.metadata.requires("rocmbuild") or []
    if extra:
        return [line.partition(";")[0] for line in declared if line.replace('"', "'").endswith(f"extra == '{extra}'")]
    return [line for line in declared if "extra ==" not in line]
