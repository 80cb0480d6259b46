//! Asking for memory before a large job. An allocation that fails halfway through one aborts the program.

use crate::diagnostic::Diagnostic;

/// Less than this is not worth asking about.
const NEGLIGIBLE: usize = 64 << 20;

/// Fails if the system would not give about this many bytes more. `job` is what they are for.
pub fn check(bytes: usize, job: impl FnOnce() -> String) -> Result<(), Diagnostic> {
    let mut trial = Vec::<u8>::new();
    if bytes < NEGLIGIBLE || trial.try_reserve_exact(bytes).is_ok() {
        // The pages are never touched, and the optimiser must not leave the request out.
        std::hint::black_box(trial);
        return Ok(());
    }
    let gibibytes = bytes as f64 / f64::from(1 << 30);
    Err(Diagnostic::error(format!("{} would take about {gibibytes:.1} GiB of memory, which is not to be had", job())))
}
