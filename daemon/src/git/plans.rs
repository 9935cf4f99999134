//! What plans and tasks ask of git.
