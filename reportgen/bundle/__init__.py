"""The output folder: its files, the manifest that vouches for them, and writing them as one step."""
