"""Tables of features and labels."""

from netsim.files.tables.table import Table, read_table
