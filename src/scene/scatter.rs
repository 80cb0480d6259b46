//! Where the copies of a `Scatter` go.

use glam::{UVec2, Vec2};

use super::Scatter;
use super::expr::{mix, share};
use crate::diagnostic::Diagnostic;

/// The cost of the copies still to come is judged from that of the last this many.
const BATCH: usize = 2000;

/// The points so far, each filed under a cell that is at least the spacing wide.
struct PointGrid {
    area: Vec2,
    cells: UVec2,
    /// For each cell, one more than the number of its latest point.
    latest: Vec<u32>,
    /// Each point, with the same for the one before it in its cell.
    points: Vec<(Vec2, u32)>,
}

impl PointGrid {
    fn new(scatter: &Scatter) -> Self {
        // No more cells than a few for each point, however wide or thin the area is.
        let count = scatter.count.max(1) as f32;
        let side = (scatter.spacing * 1.001).max((scatter.area.element_product() / count / 2.0).sqrt());
        let cells = (scatter.area / side).min(Vec2::splat(2.0 * count)).as_uvec2().max(UVec2::ONE);
        Self { area: scatter.area, cells, latest: vec![0; cells.element_product() as usize], points: Vec::new() }
    }

    fn cell(&self, point: Vec2) -> UVec2 {
        ((point / self.area + 0.5) * self.cells.as_vec2()).as_uvec2().min(self.cells - 1)
    }

    fn has_point_near(&self, point: Vec2, spacing: f32) -> bool {
        let own = self.cell(point);
        let in_cell = |x: u32, y: u32| {
            let mut next = self.latest[(y * self.cells.x + x) as usize];
            while let Some(index) = next.checked_sub(1) {
                let (other, earlier) = self.points[index as usize];
                if other.distance(point) < spacing {
                    return true;
                }
                next = earlier;
            }
            false
        };
        let (low, high) = (own.saturating_sub(UVec2::ONE), (own + 1).min(self.cells - 1));
        // Its own cell is the likeliest.
        in_cell(own.x, own.y) || (low.y..=high.y).any(|y| (low.x..=high.x).any(|x| in_cell(x, y)))
    }

    fn insert(&mut self, point: Vec2) {
        let cell = self.cell(point);
        let latest = &mut self.latest[(cell.y * self.cells.x + cell.x) as usize];
        self.points.push((point, *latest));
        *latest = self.points.len() as u32;
    }
}

impl Scatter {
    /// An offset for each copy. Each has its own run of tries, so something new to avoid moves only
    /// the copies in its way, and those that they then crowd.
    pub fn offsets(&self, is_free: impl Fn(usize, Vec2) -> bool) -> Result<Vec<Vec2>, Diagnostic> {
        let count = self.count as usize;
        // Points dropped at random jam at about 0.7 to each square of the spacing, and at 0.75 along a line.
        let room = 0.7 * (self.area / self.spacing + 1.0).element_product();
        if self.spacing > 0.0 && count as f32 > room.max(1.0) * 1.1 + 3.0 * room.sqrt() + 20.0 {
            return Err(self.crowded(&format!("about {:.0}", room * 0.8)));
        }
        let mut tries_left = 60 * count as u64 + 50_000;
        let mut left_before_batch = tries_left;
        let mut grid = (self.spacing > 0.0).then(|| PointGrid::new(self));
        let mut offsets = Vec::with_capacity(count);
        for copy in 0..count {
            let seed = mix((self.seed + 0.0).to_bits(), copy as u64);
            let point = |attempt: u64| {
                let [x, y] = [0, 1].map(|axis| share(mix(seed, 2 * attempt + axis)) as f32 - 0.5);
                Vec2::new(x, y) * self.area
            };
            let is_crowded = |point: Vec2| grid.as_ref().is_some_and(|grid| grid.has_point_near(point, self.spacing));
            let fits = |&(_, point): &(u64, Vec2)| !is_crowded(point) && is_free(copy, point);
            let Some((tries, point)) = (0..tries_left).map(|attempt| (attempt, point(attempt))).find(fits) else {
                return Err(self.crowded(&copy.to_string()));
            };
            tries_left -= tries;
            if let Some(grid) = &mut grid {
                grid.insert(point);
            }
            offsets.push(point);
            // Room only gets scarcer, so if the rest could not be placed at today's cost, they never will be.
            if offsets.len().is_multiple_of(BATCH) && count - offsets.len() >= BATCH {
                let batch_cost = std::mem::replace(&mut left_before_batch, tries_left) - tries_left;
                if batch_cost * ((count - offsets.len()) / BATCH) as u64 > tries_left + tries_left / 4 {
                    return Err(self.crowded(&format!("about {}", offsets.len())));
                }
            }
        }
        Ok(offsets)
    }

    fn crowded(&self, fitting: &str) -> Diagnostic {
        let help = "lower `count` or `spacing`, or enlarge `area`";
        Diagnostic::error(format!("only {fitting} of the {} copies fit", self.count)).help(help)
    }
}
