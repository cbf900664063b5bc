name: protected-field-deep
extends: [protected-field, shared/changed-fields-deep.yaml]
description: Whether a user can write a field that only staff may set. The record and its list agree with the lie.
