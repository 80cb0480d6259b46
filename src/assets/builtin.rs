//! The built-in shapes: centred, fitting a 1 m cube, with their axis along Z.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};

use super::Geometry;
use super::mesh_data::{MeshData, Vertex};

const SECTORS: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Cube,
    Sphere,
    Plane,
    Cylinder,
    Cone,
    Capsule,
    Torus,
}

/// A point of an outline that is swept around Z: its radius and height, and its normal likewise.
type ProfilePoint = (Vec2, Vec2);

impl Builtin {
    pub const ALL: [(&str, Self); 7] = [
        ("cube", Self::Cube),
        ("sphere", Self::Sphere),
        ("plane", Self::Plane),
        ("cylinder", Self::Cylinder),
        ("cone", Self::Cone),
        ("capsule", Self::Capsule),
        ("torus", Self::Torus),
    ];

    /// Those that are a circle from above.
    pub const ROUND: [Self; 5] = [Self::Sphere, Self::Cylinder, Self::Cone, Self::Capsule, Self::Torus];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(known, _)| *known == name).map(|(_, shape)| *shape)
    }

    pub fn geometry(self) -> Arc<Geometry> {
        static MADE: [OnceLock<Arc<Geometry>>; 7] = [const { OnceLock::new() }; 7];
        let make = || Arc::new(Geometry::of_parts([(0, self.mesh_data())], vec!["default".into()]));
        MADE[self as usize].get_or_init(make).clone()
    }

    fn mesh_data(self) -> MeshData {
        let mut mesh_data = MeshData::default();
        match self {
            Self::Cube => {
                for normal in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
                    square(&mut mesh_data, normal, 0.5);
                }
            }
            Self::Plane => square(&mut mesh_data, Vec3::Z, 0.0),
            Self::Sphere => sweep(&mut mesh_data, &arc(Vec2::ZERO, 0.5, FRAC_PI_2, PI, 24)),
            Self::Cylinder => {
                sweep(&mut mesh_data, &[0.5, -0.5].map(|z| (Vec2::splat(0.5).with_y(z), Vec2::X)));
                disc(&mut mesh_data, 1.0);
                disc(&mut mesh_data, -1.0);
            }
            Self::Cone => {
                // Rings close to the tip keep its shading round, where one would give a star.
                let normal = Vec2::new(2.0, 1.0).normalize();
                sweep(&mut mesh_data, &[0.0, 0.04, 0.25, 1.0].map(|down| (Vec2::new(down / 2.0, 0.5 - down), normal)));
                disc(&mut mesh_data, -1.0);
            }
            Self::Capsule => {
                let [top, bottom] = [(0.25, FRAC_PI_2), (-0.25, 0.0)]
                    .map(|(z, start)| arc(Vec2::new(0.0, z), 0.25, start, FRAC_PI_2, 10));
                sweep(&mut mesh_data, &[top, bottom].concat());
            }
            Self::Torus => sweep(&mut mesh_data, &arc(Vec2::new(0.35, 0.0), 0.15, PI, TAU, 24)),
        }
        mesh_data
    }
}

/// A direction that is exact on the axes, so that poles and seams meet to the last bit.
fn direction(angle: f32) -> Vec2 {
    Vec2::from_angle(angle).map(|part| if (part - part.round()).abs() < 1e-6 { part.round() } else { part })
}

/// Runs clockwise from `start`.
fn arc(center: Vec2, radius: f32, start: f32, span: f32, steps: u32) -> Vec<ProfilePoint> {
    let normals = (0..=steps).map(|step| direction(start - span * step as f32 / steps as f32));
    normals.map(|normal| (center + normal * radius, normal)).collect()
}

fn polygon(mesh_data: &mut MeshData, corners: impl Iterator<Item = Vertex>) {
    let first = mesh_data.vertices.len() as u32;
    mesh_data.vertices.extend(corners);
    mesh_data.add_polygon(&(first..mesh_data.vertices.len() as u32).collect::<Vec<_>>());
}

fn square(mesh_data: &mut MeshData, normal: Vec3, offset: f32) {
    let right = Vec3::Z.cross(normal).normalize_or(Vec3::X);
    let down = right.cross(normal);
    let corner =
        |uv: Vec2| Vertex { position: normal * offset + right * (uv.x - 0.5) + down * (uv.y - 0.5), normal, uv };
    polygon(mesh_data, [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X].into_iter().map(corner));
}

/// The cap at the top for a `side` of 1, and at the bottom for -1.
fn disc(mesh_data: &mut MeshData, side: f32) {
    let corner = |sector: u32| {
        let sector = if side > 0.0 { sector } else { SECTORS - 1 - sector };
        let rim = direction(TAU * sector as f32 / SECTORS as f32) * 0.5;
        Vertex { position: rim.extend(side / 2.0), normal: Vec3::Z * side, uv: rim * Vec2::new(1.0, -side) + 0.5 }
    };
    polygon(mesh_data, (0..SECTORS).map(corner));
}

/// Sweeps an outline, given from the top down, once around Z.
fn sweep(mesh_data: &mut MeshData, outline: &[ProfilePoint]) {
    let first = mesh_data.vertices.len() as u32;
    let length: f32 = outline.windows(2).map(|pair| pair[0].0.distance(pair[1].0)).sum();
    let mut along = 0.0;
    for (ring, &(point, normal)) in outline.iter().enumerate() {
        along += point.distance(outline[ring.saturating_sub(1)].0);
        mesh_data.vertices.extend((0..=SECTORS).map(|sector| {
            let out = direction(TAU * (sector % SECTORS) as f32 / SECTORS as f32);
            Vertex {
                position: (out * point.x).extend(point.y),
                normal: (out * normal.x).extend(normal.y),
                uv: Vec2::new(sector as f32 / SECTORS as f32, along / length),
            }
        }));
    }
    for (ring, pair) in outline.windows(2).enumerate() {
        for sector in 0..SECTORS {
            let top = first + ring as u32 * (SECTORS + 1) + sector;
            let quad = [top, top + SECTORS + 1, top + SECTORS + 2, top + 1];
            match (pair[0].0.x == 0.0, pair[1].0.x == 0.0) {
                (true, _) => mesh_data.add_polygon(&quad[..3]),
                (_, true) => mesh_data.add_polygon(&[quad[0], quad[1], quad[3]]),
                _ => mesh_data.add_polygon(&quad),
            }
        }
    }
}
