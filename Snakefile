# snakemake --config study=NAME [site=SITE] [results=DIR] ...; docs/workflow.md lists the keys.

from ckptlab.execution.snakefile_support import Work

work = Work(config)


include: "workflow/rules/build.smk"
include: "workflow/rules/measure.smk"


onstart:
    work.begin()


rule all:
    default_target: True
    input:
        rules.tables.output,
