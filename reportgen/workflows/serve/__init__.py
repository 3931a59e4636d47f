"""The work behind `reportgen serve`: showing reports, taking answers and reporting on new versions."""
