//! Work that is handed to OpenCode, in the foreground or as a job.
