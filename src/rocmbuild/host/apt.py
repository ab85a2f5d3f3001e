"""What the host's own apt is set to use."""

from rocmbuild.host.process import output_of


def _sources(*options: str) -> list[list[str]]:
    listing = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)|$(RELEASE)|$(LABEL)", *options)
    return [line.split("|") for line in listing.splitlines()]


def debian_mirror() -> str | None:
    labelled = [uri for uri, _, label in _sources() if label == "Debian"]
    # Labels are known only after `apt-get update`.
    named = [uri for uri, *_ in _sources("--no-release-info") if uri.endswith("/debian/")]
    return next(iter(labelled + named), None)


def suites() -> set[str]:
    return {suite for _, suite, _ in _sources("--no-release-info")}
