"""The prompts of ato 0.1.0, with which the label sets that it began are finished. They never change."""
