"""From a Report to HTML, PDF, CSV and mail text. It words and draws, and decides nothing."""
