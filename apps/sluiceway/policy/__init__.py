"""Every decision about order, slots and admission, as plain functions of their arguments and the time."""
