"""Worksheets of xlsx, xls and ods workbooks as rows of text."""

from netsim.files.tables.workbooks.reader import WORKBOOK_SUFFIXES, read_sheet
