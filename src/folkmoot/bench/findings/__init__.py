"""What finished results show: statistics, the summary and the report."""
