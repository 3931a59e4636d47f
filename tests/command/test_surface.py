from tests.command.surface import promised, surface


def test_no_promise_is_removed_or_changed():
    assert {line.split()[0] for line in promised()} == {line.split()[0] for line in surface()}
    assert sorted(promised() - surface()) == []
