"""The shop's routes. Those that are flawed on purpose say so."""
