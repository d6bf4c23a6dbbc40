"""Code that users bring: loading it, and holding it to runs that are independent."""
