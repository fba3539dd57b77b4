# snakemake --profile profiles/slurm
# Each job asks for the memory, time and GPUs that follow from its model and token budget.
executor: slurm
jobs: 100

# A job that hits its time limit or is pre-empted carries on from its last save.
retries: 5
slurm-requeue: true

# sacct hangs on a cluster without accounting.
slurm-status-command: squeue
latency-wait: 60
show-failed-logs: true

# default-resources:
#   slurm_account: my-account
#   slurm_partition: gpu
#   cpu_slurm_partition: cpu  # for the jobs that need no GPU
#   gpu_model: a100

# On a cluster without GPUs:
# resources:
#   gpu: 0
