"""The sections that do not depend on the task. Each is a function from the wording to a `Section`."""
