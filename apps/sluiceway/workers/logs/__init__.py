"""An attempt's log and progress, on their way from the running code to the database."""
