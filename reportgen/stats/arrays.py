"""Names for the array types that the numbers are made of."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
