"""Runtime services: threads, resource limits, seeds, progress, logging and atomic writes."""
