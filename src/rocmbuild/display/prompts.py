"""Questions, for when there is a terminal."""

from rocmbuild.gpu.targets import known_targets, processor


def choose_targets(ticked: list[str], detected: list[str]) -> list[str]:
    import questionary

    choices: list[questionary.Choice] = []
    family = None
    with_features = {processor(target): target for target in ticked}
    for name, target in known_targets().items():
        if family != target.family:
            choices.append(questionary.Separator(f"-- {(family := target.family)}"))
        title = f"{name:8} {target.products}{' (detected)' * (name in detected)}"
        choices.append(questionary.Choice(title, with_features.get(name, name), checked=name in with_features))
    menu = questionary.checkbox(
        "Build for which GPUs?",
        choices,
        initial_choice=next(iter(with_features.values()), None),
        instruction="(arrows move, space ticks, enter accepts)",
        validate=lambda chosen: bool(chosen) or "Tick at least one.",
    )
    return sorted(menu.unsafe_ask())


def confirm(question: str) -> bool:
    import questionary

    return bool(questionary.confirm(question, default=True, auto_enter=False).unsafe_ask())
