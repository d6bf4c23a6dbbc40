"""What both packages stand on: argument checks, error types and the archive format. Private."""
