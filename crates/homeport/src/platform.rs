//! Platform.

pub fn run(work: impl FnOnce() -> std::process::ExitCode + Send) -> std::process::ExitCode {
    work()
}

pub fn checks() -> Vec<(&'static str, homeport_core::source::Status)> {
    Vec::new()
}

pub fn has_other_login_accounts() -> bool {
    false
}
