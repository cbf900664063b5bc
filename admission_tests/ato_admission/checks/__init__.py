"""The checks, one to a file. Each yields the problems that it finds, as sentences that an author can act on."""
