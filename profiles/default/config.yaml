# Snakemake reads this whenever it runs the Snakefile beside this folder.
cores: 1
# Eight times quicker than the default, and there is nothing to optimise.
scheduler: greedy
# ckptlab has its own lock, which clears itself after a crash.
nolock: true
drop-metadata: true
# Without source-cache, Snakemake keeps that cache in a temporary directory and not in the home, which may be read-only.
shared-fs-usage: [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
