fn main() -> std::process::ExitCode {
    // Mesa's layer for choosing among GPUs tries Wayland, which prints an error of its own where
    // there is no desktop session, as in a container.
    #[cfg(target_os = "linux")]
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has been started, so none can be reading the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    // Drivers free tens of megabytes after each frame. By default glibc hands them back to the kernel,
    // and faulting them in again can take a third of the next frame.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set the allocator's thresholds, and no other thread has been started.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
    diorama::main()
}
