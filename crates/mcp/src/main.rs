//! `handrail mcp` on its own.

fn main() -> std::process::ExitCode {
    handrail_mcp::run(std::env::args_os().skip(1))
}
