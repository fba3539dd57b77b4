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
    localrule: True
    conda:
        str(CONDA_ENVIRONMENT)
    shell:
        job_command(python, schedule.folder.name, "report", "--stamp {output.stamp}")
