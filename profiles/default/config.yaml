# Snakemake loads this profile by itself, also beside --profile.

# A job's name holds a hash of its settings, data and code, so Snakemake need not compare them.
rerun-triggers: mtime
# The store knows what is finished and has its own locks, which a kill frees.
ignore-incomplete: true
nolock: true
# The default scheduler starts a solver for every round.
scheduler: greedy
