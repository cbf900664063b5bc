"""Cases whose answers are known by construction, and a judge's score on them."""
