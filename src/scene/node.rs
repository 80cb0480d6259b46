//! An entity once prefabs and repeats are expanded. A scene is one list of these, in the order of the text.

use std::sync::Arc;

use glam::Vec3;

use super::names::LabelKey;
use super::{Animation, FieldMask, InstanceProps, Light, SharedComponents, Spot, Sun};

/// An entity with nothing left to work out but the time.
#[derive(Clone, Debug)]
pub struct EntityData {
    pub components: Arc<SharedComponents>,
    /// At time 0.
    pub props: InstanceProps,
    pub animation: Option<Arc<Animation>>,
    /// Its number in its repeat.
    pub copy: Option<u32>,
    /// If it is flat and lies right on a surface, one more than that surface's own; else 0.
    pub decal_layer: u8,
}

impl PartialEq for EntityData {
    fn eq(&self, other: &Self) -> bool {
        let alike = Arc::ptr_eq(&self.components, &other.components) || self.components == other.components;
        alike
            && (&self.props, &self.animation, self.copy, self.decal_layer)
                == (&other.props, &other.animation, other.copy, other.decal_layer)
    }
}

impl EntityData {
    /// Stands for its own text, which its fellow copies share.
    pub fn template_id(&self) -> usize {
        Arc::as_ptr(self.components.source(FieldMask::empty())).addr()
    }

    pub fn props_at(&self, time: f64) -> InstanceProps {
        self.animation.as_ref().map_or(self.props, |animation| animation.props(&self.props, time))
    }

    pub fn light_at(&self, time: f64) -> Option<Light> {
        let mut light =
            self.animation.as_ref().and_then(|animation| animation.light(time)).or(self.components.cold().light)?;
        if let Light::Sun(Sun { direction, .. }) | Light::Spot(Spot { direction, .. }) = &mut light
            && self.components.aims_its_light()
        {
            *direction = Vec3::X;
        }
        Some(light)
    }

    /// One of its fields that says how its model looks.
    pub fn painted_field(&self) -> Option<&'static str> {
        let given = [
            ("color", self.props.color.is_some()),
            ("material", self.components.material.is_some()),
            ("texture", self.components.texture.is_some()),
        ];
        given.into_iter().find(|(_, is_given)| *is_given).map(|(field, _)| field)
    }

    /// Whether it has any use but a model's. Being hidden is how an entity says that it only marks a place.
    pub fn has_effect(&self) -> bool {
        !self.props.visible
            || self.components.cold().light.is_some()
            || self.components.cold().collider.is_some()
            || self.components.cold().body.is_some()
    }

    /// Whether time carries it along, and its children with it.
    pub fn is_driven(&self) -> bool {
        self.components.spin.is_some() || self.animation.as_ref().is_some_and(|animation| animation.moves())
    }

    /// Sets some fields from code, after which their expressions no longer hold.
    pub fn set(&mut self, props: &InstanceProps, fields: FieldMask) {
        self.props.copy_fields(props, fields);
        if let Some(animation) = &mut self.animation {
            Arc::make_mut(animation).release(fields);
        }
        self.animation.take_if(|animation| animation.slots.is_empty() && animation.light.is_none());
    }

    pub fn naming<K>(&self, siblings: K) -> LabelKey<'_, K> {
        let repeat = self.copy.map(|_| self.template_id());
        LabelKey { siblings, base: self.components.base(), is_named: self.components.name.is_some(), repeat }
    }
}

#[derive(Clone)]
pub struct SceneNode {
    pub data: EntityData,
    /// The node that it is written in.
    pub container: Option<u32>,
    /// What its `parent` field means, else its container.
    pub parent: Option<u32>,
}
