"""Fields, predicates, templates and scripts: the parts that unit and target files share."""
