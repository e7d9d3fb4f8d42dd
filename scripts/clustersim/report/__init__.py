"""The HTML reports and the showback CSV that `clustersim report` writes."""
