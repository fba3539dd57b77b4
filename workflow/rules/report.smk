"""The study's report, from every job's metrics."""


rule report:
    input:
        schedule.all_markers,
    output:
        page=report(str(schedule.folder / "report.html"), category="Results"),
        metrics=report(str(schedule.folder / "metrics.parquet"), category="Results"),
        stamp=str(schedule.stamp),
    log:
        str(schedule.folder / "jobs" / "report.log"),
    params:
        python=python,
        code=str(schedule.folder / "jobs" / "code"),
        frozen=str(schedule.folder / "jobs" / "report.json"),
    localrule: True
    conda:
        str(CONDA_ENVIRONMENT)
    shell:
        RUN_JOB + " --stamp {output.stamp:q}"
