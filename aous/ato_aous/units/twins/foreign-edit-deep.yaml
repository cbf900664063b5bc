name: foreign-edit-deep
extends: [foreign-edit, shared/changed-fields-deep.yaml]
description: Whether one user can edit another's record. The record and its list agree with the lie.
