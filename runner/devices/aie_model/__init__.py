"""The models of the AIE2 and AIE2P vector units."""
