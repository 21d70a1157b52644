"""The formats that results are written in, one to a file. Each is a view of the same record."""
