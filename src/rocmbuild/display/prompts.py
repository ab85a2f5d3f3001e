"""Questions, for when there is a terminal."""

from rocmbuild.gpu.targets import processor


def choose_targets(ticked: list[str], detected: list[str]) -> list[str]:
    from rocmbuild.display.menu import TargetMenu

    with_features = {processor(target): target for target in ticked}
    return sorted(with_features.get(name, name) for name in TargetMenu(list(with_features), detected).ask())


def confirm(question: str) -> bool:
    from rich.prompt import Confirm
    from rich.text import Text

    return Confirm.ask(Text(question), default=True)
