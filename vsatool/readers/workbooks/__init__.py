"""The sheets of a workbook, as it shows them."""
