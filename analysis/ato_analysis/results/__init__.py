"""The results of each unit, and what may be claimed from them."""
