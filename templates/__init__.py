"""Templates, styles and scripts of the report and the review page."""
