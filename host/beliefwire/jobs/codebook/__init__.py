"""The codebook job on the host: replay, results and verification."""
