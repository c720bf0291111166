"""Integer graphs: operators, the exact interpreter, the certificate, vector files and offload."""
