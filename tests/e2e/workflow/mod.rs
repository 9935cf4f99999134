//! Plans, drift, gates, tasks and the next step.
