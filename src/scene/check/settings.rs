//! The values that a scene's definitions and settings may have.

use glam::Vec3;

use super::{At, Check, Checker, each};
use crate::diagnostic::counted;
use crate::scene::*;

/// Along each side of a terrain.
const MAX_CELLS: f32 = 2048.0;

impl Check for Material {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("color", &self.color);
        checker.field("texture", &self.texture);
        checker.field("emissive", &self.emissive);
        checker.field("normal_map", &self.normal_map);
        checker.between("roughness", self.roughness, 0.0..=1.0);
        checker.between("metallic", self.metallic, 0.0..=1.0);
        checker.between("opacity", self.opacity, 0.0..=1.0);
    }
}

impl Check for MaterialUse {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        match self {
            Self::Named(name) => name.check(checker),
            Self::Own(material) => material.check(checker),
        }
    }
}

impl Check for Part {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("material", &self.material);
        checker.field("texture", &self.texture);
        checker.field("color", &self.color);
    }
}

impl Check for Texture {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("path", &self.path);
        checker.within(At::Key("tile"), |checker| each(checker, &self.tile, f32::check));
    }
}

impl Check for Model {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        match &self.source {
            ModelSource::Path(path) => checker.field("path", path),
            ModelSource::Mesh(mesh) => mesh.check(checker),
            ModelSource::Terrain(Terrain { size, cells, .. }) => {
                for side in size {
                    checker.positive("size", Some(side));
                }
                for &count in cells {
                    checker.between("cells", count as f32, 1.0..=MAX_CELLS);
                }
            }
        }
        checker.field("scale", &self.scale);
        checker.positive("height", self.height.as_ref());
        let one_size = self.scale.is_none() || self.height.is_none();
        checker.require("height", one_size, "give either `scale` or `height`, not both");
    }
}

impl Check for Mesh {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        let vertex = |index: &u32, checker: &mut Checker<'a>| {
            if *index as usize >= self.vertices.len() {
                let help = format!("numbers start at 0, and the mesh has {}", counted(self.vertices.len(), "point"));
                checker.fail(format!("there is no vertex {index}"), Some(help));
            }
        };
        checker.within(At::Key("vertices"), |checker| each(checker, &self.vertices, Vec3::check));
        checker.within(At::Key("faces"), |checker| {
            each(checker, &self.faces, |face, checker| {
                if face.len() < 3 {
                    let help = "a line between two goes in `edges`".to_owned();
                    checker.fail("a face needs at least three vertices", Some(help));
                }
                each(checker, face, vertex);
            });
        });
        checker.within(At::Key("edges"), |checker| {
            each(checker, &self.edges, |edge, checker| each(checker, edge, vertex));
        });
    }
}

impl Check for Camera {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("position", &self.position);
        checker.field("look_at", &self.look_at);
        let apart =
            self.precise_position().zip(self.precise_look_at()).is_none_or(|(a, b)| a.distance_squared(b) > 1e-20);
        checker.require("look_at", apart, "the camera cannot look at its own position");
        if let Some(fov) = self.fov {
            checker.between("fov", fov, 0.01..=179.0);
        }
        checker.positive("ortho", self.ortho.as_ref());
        let one_lens = self.fov.is_none() || self.ortho.is_none();
        checker.require("ortho", one_lens, "give either `fov` or `ortho`, not both");
    }
}

impl Check for Settings {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.within(At::Key("window"), |checker| {
            let sides = 1.0..=Window::MAX_SIDE as f32;
            let [width, height] = self.window.size.map(|side| side as f32);
            checker.between("size", if sides.contains(&width) { height } else { width }, sides);
        });
        checker.within(At::Key("render"), |checker| {
            checker.require("samples", matches!(self.render.samples, None | Some(1 | 4)), "`samples` is 1 or 4");
            checker.between("exposure", self.render.exposure, -30.0..=30.0);
        });
        checker.within(At::Key("physics"), |checker| checker.field("gravity", &self.physics.gravity));
        checker.field("background", &self.background);
        checker.field("environment", &self.environment);
        checker.field("camera", &self.camera);
        checker.field("cameras", &self.cameras);
        checker.field("models", &self.models);
        checker.field("textures", &self.textures);
        checker.field("materials", &self.materials);
        checker.field("prefabs", &self.prefabs);
        checker.within(At::Key("include"), |checker| each(checker, &self.include, Name::check));
        checker.within(At::Key("vars"), |checker| {
            for name in self.vars.keys() {
                let is_word = matches!(expr::Expr::parse(name, 0), Ok(expr::Expr::Name(word, _)) if word == name);
                checker.require(name, is_word, "a var's name is letters, digits and `_`, and starts with no digit");
                checker.require(name, name != "t", "`t` is the scene's time, so a var needs another name");
            }
        });
    }
}
