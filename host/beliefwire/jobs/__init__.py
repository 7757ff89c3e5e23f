"""The jobs: each one's settings, replay, results and checks, behind one registry."""
