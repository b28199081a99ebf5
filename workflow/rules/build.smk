rule build:
    """Builds the kernel for one partition, or finds it in the cache."""
    output:
        temp(touch(f"{work.markers}/build-{{partition}}")),
    resources:
        ckptlab_turn=1,
    params:
        step=lambda wildcards: work.step_command,
    shell:
        "{params.step} build {wildcards.partition}"
