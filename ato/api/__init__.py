"""The functions behind `ato.run`, `ato.analyze` and their like. The commands only parse and print."""
