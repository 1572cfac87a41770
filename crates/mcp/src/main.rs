//! `handrail mcp` on its own.

fn main() -> std::process::ExitCode {
    handrail_machine::trial::serve_if_asked();
    handrail_mcp::run(std::env::args_os().skip(1))
}
