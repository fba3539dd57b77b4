"""A rule for each of corpus, pretrain, embed, finetune, swap and probe.

They differ only in their jobs, and the planner gives each job's inputs and cost.
"""

for position, stage in enumerate(STAGES):

    rule:
        name:
            stage
        input:
            schedule.inputs(),
        output:
            touch(job_file(stage, ".done")),
        log:
            job_file(stage, ".log"),
        benchmark:
            job_file(stage, ".tsv")
        threads: schedule.request(stage, "threads")
        resources:
            mem_mb=schedule.request(stage, "mem_mb"),
            runtime=schedule.request(stage, "runtime"),
            gpu=schedule.request(stage, "gpu"),
        # Earlier stages first: they start the longest chains.
        priority: len(STAGES) - position
        conda:
            str(CONDA_ENVIRONMENT)
        shell:
            job_command(python, "{wildcards.study}", "{rule}/{wildcards.job}")
