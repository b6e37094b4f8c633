fn main() -> std::process::ExitCode {
    watchstand::run()
}
