"""ReFrame's perflogs and run reports."""
