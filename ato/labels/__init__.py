"""From a log and a report to labels and a reward."""
