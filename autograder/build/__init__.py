"""From a course folder to bundles and releases; also `verify` and scaffolding. PyTorch runs only here."""
