//! Everything in a scene but its entities.

use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use serde::Deserialize;

use super::forms::{Number, spelled};
use super::{Color, Material, Model, Name, Table, Template, Texture, Timed};
use crate::diagnostic::{Diagnostic, suggest};

/// The fields of a scene, apart from its entities.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename = "Scene", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The window's title and size.
    pub window: Window,
    /// How the picture is made.
    pub render: Render,
    /// The colour behind everything, shown exactly.
    pub background: Option<Color>,
    /// A panorama that lights the scene, and is its sky unless there is a `background`.
    pub environment: Option<Name>,
    /// The view at launch.
    pub camera: Camera,
    /// Further views.
    pub cameras: Table<Camera>,
    /// Models by name.
    pub models: Table<Model>,
    /// Images by name.
    pub textures: Table<Texture>,
    /// Materials by name.
    pub materials: Table<Material>,
    /// What applies to all bodies.
    pub physics: Physics,
    // These are taken out once they are read. Entities are read one by one, and are only made known here.
    pub(crate) vars: Table<Number>,
    pub(crate) prefabs: Table<Template>,
    pub(crate) include: Vec<Name>,
    entities: Vec<()>,
    /// The cameras that use `t`, each as it is at time 0, by name or for `camera` with none.
    #[serde(skip)]
    pub(crate) flights: Vec<(Option<Name>, Camera, Arc<Timed>)>,
}

impl Settings {
    /// Takes what changed between two versions of the file, and keeps the rest, which code may have set.
    pub(crate) fn follow(&mut self, old: &Self, new: &Self) {
        fn field<T: Clone + PartialEq>(live: &mut T, old: &T, new: &T) {
            if old != new {
                live.clone_from(new);
            }
        }
        fn table<T: Clone + PartialEq>(live: &mut Table<T>, old: &Table<T>, new: &Table<T>) {
            live.retain(|name, _| new.contains_key(name) || !old.contains_key(name));
            let changed = new.iter().filter(|(name, value)| old.get(*name) != Some(value));
            live.extend(changed.map(|(name, value)| (name.clone(), value.clone())));
        }
        let Self {
            window,
            render,
            background,
            environment,
            camera,
            cameras,
            models,
            textures,
            materials,
            physics,
            flights,
            ..
        } = self;
        field(window, &old.window, &new.window);
        field(render, &old.render, &new.render);
        field(background, &old.background, &new.background);
        field(environment, &old.environment, &new.environment);
        field(camera, &old.camera, &new.camera);
        field(physics, &old.physics, &new.physics);
        field(flights, &old.flights, &new.flights);
        table(cameras, &old.cameras, &new.cameras);
        table(models, &old.models, &new.models);
        table(textures, &old.textures, &new.textures);
        table(materials, &old.materials, &new.materials);
    }

    /// Takes the models, textures and materials of another file, or with no path, of the scene's own.
    pub(crate) fn define(&mut self, other: &Self, file: Option<&Arc<Path>>) {
        let file = || file.cloned();
        self.models
            .extend(other.models.iter().map(|(name, own)| (name.clone(), Model { file: file(), ..own.clone() })));
        self.textures
            .extend(other.textures.iter().map(|(name, own)| (name.clone(), Texture { file: file(), ..own.clone() })));
        self.materials
            .extend(other.materials.iter().map(|(name, own)| (name.clone(), Material { file: file(), ..own.clone() })));
    }

    /// Takes one field, or the entries of one table, from a scene that holds only that.
    pub(crate) fn take(&mut self, field: &str, part: Self, file: Option<&Arc<Path>>) {
        self.define(&part, file);
        self.cameras.extend(part.cameras);
        self.flights.extend(part.flights);
        match field {
            "window" => self.window = part.window,
            "render" => self.render = part.render,
            "background" => self.background = part.background,
            "camera" => self.camera = part.camera,
            "physics" => self.physics = part.physics,
            _ => {}
        }
    }

    /// One of `cameras`, or with no name `camera`, at a scene time.
    pub(crate) fn camera_at(&self, name: Option<&str>, time: f64) -> Option<Camera> {
        let of = |settings: &Self| name.map_or(Some(settings.camera), |name| settings.cameras.get(name).copied());
        self.flight(name).and_then(|flight| of(&flight.at(time)?)).or(of(self))
    }

    /// The same, with an error for a name that is not there.
    pub(crate) fn require_camera(&self, name: Option<&str>, time: f64) -> Result<Camera, Diagnostic> {
        self.camera_at(name, time).ok_or_else(|| {
            let name = name.unwrap_or_default();
            let help =
                suggest(name, self.cameras.keys()).unwrap_or_else(|| "further views are named in `cameras`".to_owned());
            Diagnostic::error(format!("no camera named `{name}`")).help(help)
        })
    }

    /// How a camera moves, unless code has set it.
    pub(crate) fn flight(&self, name: Option<&str>) -> Option<&Timed> {
        let (_, start, flight) = self.flights.iter().find(|(own, ..)| own.as_deref() == name)?;
        (name.map_or(Some(&self.camera), |name| self.cameras.get(name)) == Some(start)).then_some(flight)
    }

    /// Whether every name means the same asset in both.
    pub(crate) fn same_assets(&self, other: &Self) -> bool {
        (&self.models, &self.textures, &self.materials, &self.environment)
            == (&other.models, &other.textures, &other.materials, &other.environment)
    }
}

/// The scene's window.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Window {
    /// The file's name by default.
    pub title: Option<Name>,
    /// Width and height. It is also the size of a rendered picture.
    #[serde(deserialize_with = "spelled")]
    pub size: [u32; 2],
    /// Fills the screen.
    pub fullscreen: bool,
}

impl Window {
    /// The most pixels on a side of a picture.
    pub(crate) const MAX_SIDE: u32 = 65_535;
}

impl Default for Window {
    fn default() -> Self {
        Self { title: None, size: [800, 600], fullscreen: false }
    }
}

/// How the picture is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Render {
    /// 1, or 4 for smooth edges. Left out, it suits the adapter.
    #[serde(deserialize_with = "spelled")]
    pub samples: Option<u32>,
    /// In stops: 1 is twice as bright.
    pub exposure: f32,
    /// How bright light is fitted to the screen.
    pub tonemap: Tonemap,
}

/// How bright light is fitted to the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Tonemap {
    /// Khronos PBR Neutral, which keeps colours true and rolls off highlights.
    #[default]
    Neutral,
    /// Light above 1.0 is cut off.
    Off,
}

/// A view of the scene. What is left out is chosen so as to frame it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, remote = "Self")]
#[non_exhaustive]
pub struct Camera {
    /// Where it stands.
    #[serde(skip)]
    pub position: Option<Vec3>,
    #[serde(rename = "position", deserialize_with = "spelled")]
    pub(crate) written_position: Option<DVec3>,
    /// The point at the middle of the picture.
    #[serde(skip)]
    pub look_at: Option<Vec3>,
    #[serde(rename = "look_at", deserialize_with = "spelled")]
    pub(crate) written_look_at: Option<DVec3>,
    /// The vertical field of view, in degrees. 45 by default.
    pub fov: Option<f32>,
    /// In place of `fov`: no perspective, and this many metres from the picture's bottom to its top.
    pub ortho: Option<f32>,
    /// What dragging does.
    pub control: Control,
}

impl<'de> Deserialize<'de> for Camera {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let camera = Self::deserialize(deserializer)?;
        let [position, look_at] = [camera.written_position, camera.written_look_at].map(|point| Some(point?.as_vec3()));
        Ok(Self { position, look_at, ..camera })
    }
}

impl Camera {
    pub(crate) fn precise_position(&self) -> Option<DVec3> {
        Some(crate::origin::precise(self.position?, self.written_position.unwrap_or_default()))
    }

    pub(crate) fn precise_look_at(&self) -> Option<DVec3> {
        Some(crate::origin::precise(self.look_at?, self.written_look_at.unwrap_or_default()))
    }
}

/// What dragging does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Control {
    /// Circles the point that the camera looks at.
    #[default]
    Orbit,
    /// Turns the camera where it stands.
    Fly,
}

/// What applies to all bodies.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Physics {
    /// In metres a second, each second.
    #[serde(deserialize_with = "spelled")]
    pub gravity: Vec3,
}

impl Default for Physics {
    fn default() -> Self {
        Self { gravity: Vec3::new(0.0, 0.0, -9.81) }
    }
}
