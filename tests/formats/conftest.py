import shutil
from dataclasses import replace

import pytest

from tests.formats.frozen import restore


@pytest.fixture
def frozen(release, registry_at, empty_database, tmp_path):
    """A store of the test's own, which holds the registry that the release wrote."""
    registry = registry_at(f"sqlite:///{shutil.copy(empty_database, tmp_path / 'own.db')}")
    restore(release, registry, tmp_path / "unpacked")
    return replace(registry, name="frozen")
