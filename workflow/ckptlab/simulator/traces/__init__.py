"""Where jobs come from: the Standard Workload Format, sacct's output, or a built-in workload."""
