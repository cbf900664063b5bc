"""The offline HTML report, in which every count opens onto its pairs and their traces, and the files for a paper."""

from ato.report.build import refresh_reports, write_report

__all__ = ["refresh_reports", "write_report"]
