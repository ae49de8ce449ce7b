"""Running another program for an action: what `command` and `script` share."""
