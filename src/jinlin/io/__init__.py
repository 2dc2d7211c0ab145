"""Input and output: paths, text, tables, workbooks, databases and atomic writes."""
