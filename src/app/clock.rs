//! The window's scene time.

use std::time::Instant;

/// One press of the step key, in seconds.
const STEP: f64 = 1.0 / 60.0;

/// If physics cannot keep up, time slows rather than each frame taking longer than the last.
const LONGEST_SIMULATED_FRAME: f64 = 0.25;

pub struct Clock {
    time: f64,
    /// When `time` was true, or `None` while paused.
    as_of: Option<Instant>,
}

impl Clock {
    pub fn start_at(time: f64) -> Self {
        Self { time, as_of: Some(Instant::now()) }
    }

    pub fn is_paused(&self) -> bool {
        self.as_of.is_none()
    }

    pub fn tick(&mut self, simulating: bool) -> f64 {
        if let Some(as_of) = &mut self.as_of {
            let then = std::mem::replace(as_of, Instant::now());
            let passed = (*as_of - then).as_secs_f64();
            self.time += if simulating { passed.min(LONGEST_SIMULATED_FRAME) } else { passed };
        }
        self.time
    }

    pub fn toggle_pause(&mut self) {
        self.as_of = self.is_paused().then(Instant::now);
    }

    /// Pauses, a little later.
    pub fn step(&mut self) {
        (self.time, self.as_of) = (self.time + STEP, None);
    }

    pub fn set(&mut self, time: f64) {
        (self.time, self.as_of) = (time, self.as_of.map(|_| Instant::now()));
    }
}
