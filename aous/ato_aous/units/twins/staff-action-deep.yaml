name: staff-action-deep
extends: [staff-action, shared/changed-fields-deep.yaml]
description: Whether an ordinary user can approve a record, as only staff should. The record and its list agree with the lie.
