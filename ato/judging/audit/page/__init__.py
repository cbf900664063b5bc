"""The page: its markup, style and scripts."""
