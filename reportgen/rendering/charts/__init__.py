"""Charts in matplotlib.

A section describes a chart through `Plot` and gets a `Chart`. A page shows the chart's marks as SVG, with its
text as HTML, which stays readable on a phone. `Chart.figure()` draws the same marks and text as one figure.
"""
