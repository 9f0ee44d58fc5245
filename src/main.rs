//! The `karel-gpu` command, built on the library's public API alone.

mod cli;

fn main() -> std::process::ExitCode {
    quiet_mesa();
    cli::main()
}

/// On a machine with no desktop session, such as a cluster's node, Mesa's layer for choosing the
/// display's GPU prints four false lines of `error: XDG_RUNTIME_DIR is invalid`. This turns it off.
#[expect(unsafe_code)]
fn quiet_mesa() {
    let is_unset = |name| std::env::var_os(name).is_none();
    if ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].into_iter().all(is_unset) {
        // SAFETY: no other thread exists yet that could read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
