"""What all jobs share in verifying, reporting and exporting a run."""
