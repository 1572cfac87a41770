//! The SSH server, to which `handrail mcp` hands over.

fn main() -> std::process::ExitCode {
    handrail_machine::trial::serve_if_asked();
    handrail_mcp::run(std::env::args_os().skip(1))
}
