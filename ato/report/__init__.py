"""The offline HTML report, in which every count opens onto its pairs and their traces."""

from ato.report.build import write_report

__all__ = ["write_report"]
