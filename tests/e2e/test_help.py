"""A command's help says what its flags take."""


def test_the_help_shows_choices_and_true_defaults(workspace):
    rows = {" ".join(line.split()) for line in workspace.run("help", "bench").splitlines()}
    assert {"--device gpu|cpu [default: gpu]", "--image-size N [default: 224]", "--json Print JSON."} <= rows
    assert workspace.run("help", "shell").startswith("Usage: babs shell [OPTIONS] NAME [COMMAND...]\n")
