"""One reader for each file format. Each reader produces RawRows."""

import csv

csv.field_size_limit(2**31 - 1)  # a cell may hold a picture
