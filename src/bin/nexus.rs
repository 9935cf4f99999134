fn main() -> std::process::ExitCode {
    nexus_client::main()
}
