//! Nexus inside the agent hosts.
