"""Read the sections that a team writes itself: Markdown, pictures, matplotlib figures and DataFrames."""
