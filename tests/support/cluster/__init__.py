"""A CephFS, GlusterFS and Slurm cluster whose hosts are namespaces of this machine. docs/workflow.md describes it."""
