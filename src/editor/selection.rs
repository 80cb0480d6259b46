//! What is selected, and all that moves with it.

use foldhash::HashSet;
use glam::{Affine3A, Mat2, Vec3};

use crate::bounds::Bounds;
use crate::diagnostic::Place;
use crate::runner::Scene;
use crate::scene::node::SceneNode;
use crate::world::EntityId;

/// The entities that one piece of the scene's own text comes to: one, or the copies of a repeat.
pub struct Group {
    /// The one that was picked, or that holds what was.
    pub lead: EntityId,
    pub members: Vec<EntityId>,
    /// The ways that the X and Y of its written position go, in its parent's frame.
    pub axes: Mat2,
    /// It is on or beside something else that is selected, and so moves with that.
    pub follows: bool,
}

#[derive(Default)]
pub struct Selection {
    /// In the order in which they were chosen.
    pub picked: Vec<EntityId>,
    /// Without those that are under another.
    pub groups: Vec<Group>,
    /// The leads of the rest, where `parent` puts them under a group but their text stands apart.
    pub attached: Vec<EntityId>,
    /// The groups' members and their descendants.
    pub outlined: Vec<EntityId>,
    /// Where the last that was picked is written, with its text.
    pub written: Option<(Place, String)>,
}

impl Selection {
    /// Those of `picked` that are still in the scene's file.
    pub fn of(scene: &Scene, mut picked: Vec<EntityId>) -> Self {
        let (snapshot, world) = (&scene.snapshot, &scene.world);
        picked.retain(|&id| world.entity(id).is_some() && snapshot.node(id).is_some());
        let Some(source_map) = picked.first().and_then(|_| snapshot.source_map()) else { return Self::default() };
        let (nodes, mut seen) = (&snapshot.expansion.nodes, HashSet::default());
        let leads = picked.iter().filter_map(|&id| Some(source_map.listed(nodes, snapshot.node(id)?)));
        let leads: Vec<usize> = leads.filter(|&lead| seen.insert(nodes[lead].data.template_id())).collect();
        let is_under = |lead: usize, up: fn(&SceneNode) -> Option<u32>| {
            let mut above = std::iter::successors(up(&nodes[lead]), |&node| up(&nodes[node as usize]));
            above.any(|node| seen.contains(&nodes[node as usize].data.template_id()))
        };
        let is_carried = |lead: usize| is_under(lead, |node| node.parent);
        let follows = |lead: usize| {
            let leader = |&node: &usize| snapshot.links.of(node)[1].or(snapshot.links.of(node)[0]);
            std::iter::successors(leader(&lead), leader)
                .any(|node| seen.contains(&nodes[node].data.template_id()) || is_carried(node))
        };
        let group = |lead: usize| Group {
            lead: snapshot.ids[lead],
            members: source_map.instances_of(nodes, lead).map(|node| snapshot.ids[node]).collect(),
            axes: snapshot.expansion.axes.get(&nodes[lead].data.template_id()).copied().unwrap_or(Mat2::IDENTITY),
            follows: follows(lead),
        };
        let groups: Vec<Group> = leads.iter().copied().filter(|&lead| !is_carried(lead)).map(group).collect();
        let apart = leads.iter().filter(|&&lead| is_carried(lead) && !is_under(lead, |node| node.container));
        let attached = apart.map(|&lead| snapshot.ids[lead]).collect();
        let outlined = world.with_descendants(groups.iter().flat_map(|group| group.members.clone()).collect());
        let written = picked.last().and_then(|&id| snapshot.node(id)).map(|node| {
            let (file, span) = source_map.span(nodes, node, &[]);
            let source = &source_map.project.files[file].document.source;
            (source.place(span.clone()), source.text[span].chars().take(1500).collect())
        });
        Self { picked, groups, attached, outlined, written }
    }

    pub fn bounds(&self, scene: &Scene) -> Bounds {
        bounds_of(scene, &self.outlined)
    }

    /// Whether its text stands for more than was picked, as that of a copy, a tile or a part of a prefab does.
    pub fn is_part_of_more(&self) -> bool {
        let picked: HashSet<&EntityId> = self.picked.iter().collect();
        self.groups.iter().any(|group| group.members.len() > 1 || !picked.contains(&group.lead))
    }
}

/// The box of their models or, if they have none, of their origins.
pub fn bounds_of(scene: &Scene, entities: &[EntityId]) -> Bounds {
    let world = &scene.world;
    let of_one = |&id: &EntityId| Some(world.renderable(id)?.shape.bounds().transformed(world.matrix(id)?));
    let origins = || Bounds::of(entities.iter().filter_map(|&id| Some(world.matrix(id)?.translation.into())));
    entities.iter().filter_map(of_one).collect::<Bounds>().nonempty().unwrap_or_else(origins)
}

impl Group {
    pub fn world_from_parent(&self, scene: &Scene) -> Affine3A {
        scene
            .world
            .parent(self.lead)
            .and_then(|parent| scene.world.matrix(parent))
            .copied()
            .unwrap_or(Affine3A::IDENTITY)
    }

    /// A way in the world as a change to its written position, no finer than `grain` metres need.
    pub fn written_shift(&self, scene: &Scene, way: Vec3, grain: f32) -> Vec3 {
        let parent = self.world_from_parent(scene);
        let local = parent.inverse().transform_vector3(way);
        let stretch = parent.matrix3.abs().mul_vec3(Vec3::ONE).max_element();
        let digits = 10f32.powf(-(grain / stretch).log10().floor());
        let shift = ((self.axes.transpose() * local.truncate()).extend(local.z) * digits).round() / digits;
        if shift.is_finite() { shift } else { Vec3::ZERO }
    }
}
