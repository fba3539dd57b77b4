"""A rule for each stage. They differ only in their jobs, whose inputs and cost the planner gives.

Earlier stages have the higher priority, since they start the longest chains.
"""


# Text, task data, tokenizers and token ids, from a generator or from the user's files.
rule corpus:
    input:
        schedule.inputs(),
    output:
        touch(job_file(".done")),
    log:
        job_file(".log"),
    benchmark:
        job_file(".tsv")
    wildcard_constraints:
        stage="corpus",
    threads: schedule.request("threads")
    resources:
        mem_mb=schedule.request("mem_mb"),
        runtime=schedule.request("runtime"),
        gpu=schedule.request("gpu"),
        # Otherwise SLURM may spread a job's GPUs over several nodes.
        nodes=1,
    priority: 6
    conda:
        str(CONDA_ENVIRONMENT)
    shell:
        job_command(python, "{wildcards.study}", "{wildcards.stage}/{wildcards.job}")


# An encoder and its L1 lexicon, trained here or imported.
use rule corpus as pretrain with:
    wildcard_constraints:
        stage="pretrain",
    priority: 5


# An L2 lexicon, learned on an encoder.
use rule corpus as embed with:
    wildcard_constraints:
        stage="embed",
    priority: 4


# An encoder and a head, trained on a task.
use rule corpus as finetune with:
    wildcard_constraints:
        stage="finetune",
    priority: 3


# A fine-tuned model with an L2 lexicon in place of its own, scored zero-shot.
use rule corpus as swap with:
    wildcard_constraints:
        stage="swap",
    priority: 2


# Small classifiers on the layers of a frozen model.
use rule corpus as probe with:
    wildcard_constraints:
        stage="probe",
    priority: 1


# A language model of pretrain or embed, as a folder for transformers.
use rule corpus as export with:
    wildcard_constraints:
        stage="export",
    priority: 0


schedule.fit_resources()
