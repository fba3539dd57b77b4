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
            touch(job_file(".done")),
        log:
            job_file(".log"),
        benchmark:
            job_file(".tsv")
        wildcard_constraints:
            stage=stage,
        threads: schedule.request("threads")
        resources:
            mem_mb=schedule.request("mem_mb"),
            runtime=schedule.request("runtime"),
            gpu=schedule.request("gpu"),
        # Earlier stages first: they start the longest chains.
        priority: len(STAGES) - position
        conda:
            str(CONDA_ENVIRONMENT)
        shell:
            job_command(python, "{wildcards.study}", "{wildcards.stage}/{wildcards.job}")
