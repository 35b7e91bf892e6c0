"""Grade one submission with a bundle. Nothing here knows a course folder or a database."""
