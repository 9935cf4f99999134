// Indexing is many small allocations on every core, which the system allocator serves slowly. jemalloc also gives back
// single pages, so a daemon that runs for weeks stays near the size of what it holds.
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

// One arena for each core, free pages back within a second, and no huge pages, which would double a small index.
// SAFETY: jemalloc reads its options through a pointer to a C string of this name, and defines it only weakly.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
#[unsafe(export_name = "malloc_conf")]
static OPTIONS: &[u8; 62] = b"narenas_ratio:1,dirty_decay_ms:1000,tcache_max:4096,thp:never\0";

fn main() -> std::process::ExitCode {
    nexus_daemon::main()
}
