import subprocess
import sys

PROGRAM = """
import gc
import reportgen.cli
from reportgen.__main__ import program

def main():
    assert gc.get_threshold() != usual
    import mlflow.pyfunc
    assert (gc.get_threshold(), gc.callbacks, gc.isenabled()) == (usual, [], True)
    assert gc.get_freeze_count() > 100_000

usual, reportgen.cli.main = gc.get_threshold(), main
program()
"""


def test_garbage_is_collected_as_usual_by_the_time_a_model_could_be_loaded():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
