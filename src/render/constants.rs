//! Numbers that Rust and WGSL share.

/// How far ambient occlusion looks, as a share of the picture's height.
pub const OCCLUSION_REACH: f32 = 0.2;

/// The most that it looks, in pixels. Tiles of a large picture overlap by this much.
pub const OCCLUSION_MARGIN: u32 = 512;

/// To bin point and spot lights, the view is cut into this many columns, rows and depth slices.
pub const PUNCTUAL_BINS: usize = 64;

pub const MAX_ANISOTROPY: u16 = 8;
