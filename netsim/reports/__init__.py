"""Self-contained HTML reports."""

from netsim.reports.studies import write_study_report
