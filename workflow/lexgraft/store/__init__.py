"""Artifacts, manifests, fingerprints, downloads and the Hub. Nothing here imports torch."""
