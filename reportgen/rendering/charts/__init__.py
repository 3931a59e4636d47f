"""Drawing figures as SVG."""
