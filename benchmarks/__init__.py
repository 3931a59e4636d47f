"""Speed beside the peers, and how often the intervals hold."""
