"""The bundle: a report's output folder, with a manifest that holds the hash of each of its files."""
