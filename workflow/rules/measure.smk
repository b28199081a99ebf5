# One step at a time, however many cores Snakemake is given: two would disturb each other's timings.
workflow.register_resource("ckptlab_turn", 1)

builds = expand(rules.build.output, partition=work.partitions)


rule launch:
    """Has ReFrame run some rounds at one point, and stores their record."""
    input:
        builds,
    output:
        temp(touch(f"{work.markers}/launch-{{number}}")),
    # The plan's order spreads each point's launches through the run.
    priority: lambda wildcards: max(work.launches) + 1 - int(wildcards.number)
    resources:
        ckptlab_turn=1,
    params:
        step=lambda wildcards: work.step_command,
    shell:
        "{params.step} launch {wildcards.number}"


rule tables:
    """Derives the run's Parquet tables from its records."""
    input:
        expand(rules.launch.output, number=work.launches),
    output:
        touch(f"{work.markers}/tables"),
    params:
        step=lambda wildcards: work.step_command,
    shell:
        "{params.step} tables"
