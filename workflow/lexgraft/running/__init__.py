"""Running a planned study: the job runner, and what the Snakemake rules call."""
