fn main() -> std::process::ExitCode {
    // Mesa's layer for choosing among GPUs tries Wayland, which prints an error of its own where
    // there is no desktop session, as in a container.
    #[cfg(target_os = "linux")]
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has been started, so none can be reading the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    diorama::main()
}
