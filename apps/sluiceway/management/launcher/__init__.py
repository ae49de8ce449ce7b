"""What `up` is made of: one process that prepares the site, then runs and watches all of its parts."""
