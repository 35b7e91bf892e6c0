"""From a file as students hand it in to the statements that each exercise needs."""
