import os
import subprocess
import sys

import pytest

CHOICES = ("NPY_ENABLE_CPU_FEATURES", "NPY_DISABLE_CPU_FEATURES")
PROGRAM = """
import os, sys
from reportgen.__main__ import avoid_slow_sort
avoid_slow_sort(sys.argv[1])
print(os.environ.get("NPY_ENABLE_CPU_FEATURES", "all"))
"""


def processor(vendor="AuthenticAMD", family=25, flags="avx2 avx512f"):
    return f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nflags\t\t: fpu {flags} sha_ni\n"


def features_on(described, then="", **chosen):
    environment = {name: value for name, value in os.environ.items() if name not in CHOICES} | chosen
    command = [sys.executable, "-W", "error", "-c", PROGRAM + then, described]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.split()


def test_numpy_is_held_to_avx2_on_zen_4_and_loads_without_a_warning():
    features = features_on(processor(), then="import numpy")
    assert {"X86_V3", "AVX2"} <= set(features)
    assert not [name for name in features if "512" in name or name == "X86_V4"]


@pytest.mark.parametrize(
    "described", [processor(family=26), processor(flags="avx2"), processor("GenuineIntel", 6), ""]
)
def test_other_processors_keep_all_they_have(described):
    assert features_on(described) == ["all"]


def test_a_users_own_choice_of_features_stands():
    assert features_on(processor(), NPY_ENABLE_CPU_FEATURES="X86_V4") == ["X86_V4"]
    assert features_on(processor(), NPY_DISABLE_CPU_FEATURES="X86_V3") == ["all"]
