"""The generated target: a small JSON API that is drawn from a seed, and in which one flaw can be switched on."""
