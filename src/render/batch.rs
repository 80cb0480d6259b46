//! All the instances of one mesh in one material. They stay on the GPU, with neighbours side by
//! side, so that what is in view is a few runs of one buffer.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec4};

use super::Gpu;
use super::pipelines::Features;
use super::resources::{GpuMaterial, GpuMesh};
use crate::assets::ExtraAttributes;
use crate::bounds::Bounds;
use crate::scene::Draw;
use crate::world::EntityId;

/// How many instances are culled together.
pub const CLUSTER: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub struct Instance {
    rows: [[f32; 4]; 3],
    color: [u16; 4],
    part: u16,
    /// 1 if nothing has given it a colour, so that its lines may take one that shows.
    uncolored: u16,
}

impl Instance {
    pub fn new(matrix: &Affine3A, color: Vec4, part: usize, uncolored: bool) -> Self {
        let [x, y, z, _] = Mat4::from(*matrix).transpose().to_cols_array_2d();
        Self {
            rows: [x, y, z],
            color: ExtraAttributes::pack_color(color),
            part: part as u16,
            uncolored: uncolored.into(),
        }
    }

    pub fn matrix(&self) -> Affine3A {
        let [x, y, z] = self.rows;
        Affine3A::from_mat4(Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose())
    }

    /// The most that it stretches any of its own axes.
    pub fn scale(&self) -> f32 {
        let squares: Vec4 = self.rows.iter().map(|&row| Vec4::from(row) * Vec4::from(row)).sum();
        squares.truncate().max_element().sqrt()
    }
}

/// What the instances of a batch have in common, beside their mesh and material.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DrawState {
    pub features: Features,
    pub draw: Draw,
}

/// An entity, and the number of a submesh of its model.
pub type Owner = (EntityId, u32);

#[derive(Clone, Copy)]
pub struct Cluster {
    pub bounds: Bounds,
    pub scale: f32,
    stale: bool,
}

pub struct Batch {
    pub mesh: Arc<GpuMesh>,
    pub material: Arc<GpuMaterial>,
    pub draw_state: DrawState,
    pub instances: Vec<Instance>,
    pub bounds: Vec<Bounds>,
    pub owners: Vec<Owner>,
    pub clusters: Vec<Cluster>,
    /// Around them all.
    pub extent: Bounds,
    pub buffer: Option<wgpu::Buffer>,
    /// The instances that the GPU has yet to get.
    unsent: Vec<u32>,
    /// How many have been put out of order since the last sort.
    strays: usize,
}

impl Batch {
    pub fn new(mesh: Arc<GpuMesh>, material: Arc<GpuMaterial>, draw_state: DrawState) -> Self {
        Self {
            mesh,
            material,
            draw_state,
            instances: Vec::new(),
            bounds: Vec::new(),
            owners: Vec::new(),
            clusters: Vec::new(),
            extent: Bounds::EMPTY,
            buffer: None,
            unsent: Vec::new(),
            strays: 0,
        }
    }

    pub fn push(&mut self, owner: Owner, instance: Instance, bounds: Bounds) -> u32 {
        self.instances.push(instance);
        self.bounds.push(bounds);
        self.owners.push(owner);
        self.strays += 1;
        self.unsent.push(self.owners.len() as u32 - 1);
        self.owners.len() as u32 - 1
    }

    pub fn set(&mut self, index: u32, instance: Instance, bounds: Bounds) {
        let cluster = self.clusters.get(index as usize / CLUSTER);
        self.strays += usize::from(cluster.is_some_and(|cluster| cluster.bounds.intersection(bounds).is_empty()));
        (self.instances[index as usize], self.bounds[index as usize]) = (instance, bounds);
        self.unsent.push(index);
    }

    /// Fills the gap with the last instance, and returns its owner.
    pub fn remove(&mut self, index: u32) -> Option<Owner> {
        self.instances.swap_remove(index as usize);
        self.bounds.swap_remove(index as usize);
        self.owners.swap_remove(index as usize);
        self.strays += 1;
        self.unsent.push(index);
        self.owners.get(index as usize).copied()
    }

    pub fn is_sent(&self) -> bool {
        self.unsent.is_empty()
    }

    /// Sends what has changed to the GPU. Returns whether the instances have been put in a new order.
    pub fn send(&mut self, gpu: &Gpu) -> bool {
        let count = self.instances.len();
        let reorder = count > CLUSTER / 4 && self.strays > (count / 4).max(8);
        if reorder {
            self.sort();
        }
        let mut unsent = std::mem::take(&mut self.unsent);
        let fits = self.buffer.as_ref().is_some_and(|buffer| buffer.size() >= size_of_val(&self.instances[..]) as u64);
        let everything = reorder || !fits || unsent.len() > count / 2 + 8;
        if !fits {
            self.buffer =
                Some(gpu.blank_buffer(wgpu::BufferUsages::VERTEX, (count + count / 8 + 4) * size_of::<Instance>()));
        }

        self.clusters.resize(count.div_ceil(CLUSTER), Cluster { bounds: Bounds::EMPTY, scale: 0.0, stale: true });
        unsent.retain(|&index| !everything && (index as usize) < count);
        unsent.sort_unstable();
        for &index in &unsent {
            self.clusters[index as usize / CLUSTER].stale = true;
        }
        let last = self.clusters.len().saturating_sub(1);
        for (number, cluster) in self.clusters.iter_mut().enumerate() {
            if everything || cluster.stale || number == last {
                let members = number * CLUSTER..count.min((number + 1) * CLUSTER);
                let scale = self.instances[members.clone()].iter().map(Instance::scale).fold(0.0, f32::max);
                *cluster = Cluster { bounds: self.bounds[members].iter().copied().collect(), scale, stale: false };
            }
        }
        self.extent = self.clusters.iter().map(|cluster| cluster.bounds).collect();

        // A short gap is cheaper to send again than to start another copy for.
        let runs = unsent.chunk_by(|a, b| b - a <= 8).map(|run| run[0] as usize..run[run.len() - 1] as usize + 1);
        if let Some(buffer) = &self.buffer {
            for run in runs.chain(everything.then_some(0..count)) {
                gpu.write(buffer, run.start, &self.instances[run]);
            }
        }
        reorder
    }

    /// Halves the instances along their widest spread, again and again, so that any stretch is compact.
    fn sort(&mut self) {
        fn halve(items: &mut [(glam::Vec3, u32)]) {
            if items.len() > 4 {
                let axis = Bounds::of(items.iter().map(|item| item.0)).size().max_position();
                let middle = items.len().next_power_of_two() / 2;
                items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
                let (low, high) = items.split_at_mut(middle);
                halve(low);
                halve(high);
            }
        }
        fn reordered<T: Copy>(column: &[T], order: &[(glam::Vec3, u32)]) -> Vec<T> {
            order.iter().map(|item| column[item.1 as usize]).collect()
        }
        let mut order: Vec<_> = self.bounds.iter().map(Bounds::center).zip(0..).collect();
        halve(&mut order);
        self.instances = reordered(&self.instances, &order);
        self.bounds = reordered(&self.bounds, &order);
        self.owners = reordered(&self.owners, &order);
        self.strays = 0;
    }
}
