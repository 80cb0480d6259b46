//! What an entity asks to look like, and what that comes to once its assets are loaded.

use std::f32::consts::{FRAC_PI_2, PI};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::{Affine3A, DVec3, Mat3, Vec3, Vec4};

use super::material::TextureBinding;
use super::{Builtin, Geometry, Image, PbrMaterial, Primitive, Submesh, TextureSlot, Usage};
use crate::bounds::Bounds;
use crate::origin;
use crate::scene::schema::SymbolKind;
use crate::scene::{
    AssetScopes, Color, Front, MaterialUse, Model, Name, Origin, Part, SharedComponents, Table, Timed, Up,
};

/// The fields of an entity that name assets. Entities that agree in them share one [`Look`].
#[derive(Clone, Debug, PartialEq)]
pub struct RenderableDesc {
    pub model: Name,
    pub material: Option<MaterialUse>,
    pub texture: Option<Name>,
    pub parts: Table<Part>,
    pub scopes: AssetScopes,
}

impl RenderableDesc {
    pub fn of(components: &SharedComponents) -> Option<Self> {
        let (material, texture, parts) =
            (components.material.clone(), components.texture.clone(), components.cold().parts.clone());
        Some(Self {
            model: components.model.clone()?,
            material,
            texture,
            parts,
            scopes: components.cold().scopes.clone(),
        })
    }

    /// The names that it uses.
    pub fn names(&self) -> Vec<(SymbolKind, &str)> {
        let mut names = vec![(SymbolKind::Model, self.model.as_str())];
        for (material, texture) in
            self.parts.values().map(|part| (&part.material, &part.texture)).chain([(&self.material, &self.texture)])
        {
            let mut images = [texture, &None, &None];
            match material {
                Some(MaterialUse::Named(name)) => names.push((SymbolKind::Material, name)),
                Some(MaterialUse::Own(own)) => images = [texture, &own.texture, &own.normal_map],
                None => {}
            }
            names.extend(images.into_iter().flatten().map(|name| (SymbolKind::Texture, name.as_str())));
        }
        names
    }
}

// Its numbers have been checked, so none is NaN.
impl Eq for RenderableDesc {}

impl Hash for RenderableDesc {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let bits = |number: f32| (number + 0.0).to_bits();
        let color = |color: Option<Color>| color.map(|color| color.0.map(bits));
        (&self.model, &self.texture, &self.scopes).hash(state);
        for (name, part) in &self.parts {
            (name, &part.texture, color(part.color)).hash(state);
        }
        for material in self.parts.values().flat_map(|part| &part.material).chain(&self.material) {
            match material {
                MaterialUse::Named(name) => name.hash(state),
                MaterialUse::Own(own) => {
                    let numbers = [own.roughness, own.metallic, own.opacity].map(bits);
                    (color(own.color), color(own.emissive), &own.texture, numbers).hash(state);
                }
            }
        }
    }
}

/// A model's shape, stood upright and sized by its options.
#[derive(Clone, Debug)]
pub struct ImportedModel {
    pub geometry: Arc<Geometry>,
    pub model_from_file: Affine3A,
    /// Where a model in map coordinates lies in its entity's frame. All else here is measured from that point.
    pub offset: DVec3,
    /// The path or name that it was loaded by.
    pub source: Arc<str>,
    /// How its vertices move, if they do. `geometry` is then that of time 0.
    pub animation: Option<Arc<Timed>>,
}

impl PartialEq for ImportedModel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.geometry, &other.geometry)
            && (self.model_from_file, self.offset, &self.source, &self.animation)
                == (other.model_from_file, other.offset, &other.source, &other.animation)
    }
}

impl ImportedModel {
    pub fn new(geometry: Arc<Geometry>, source: &str, options: &Model, default_up: Up) -> Self {
        let upright = match options.up.unwrap_or(default_up) {
            Up::Y => Mat3::from_cols(Vec3::X, Vec3::Z, Vec3::NEG_Y),
            Up::Z => Mat3::IDENTITY,
        };
        let yaw = match options.front.unwrap_or(Front::PosX) {
            Front::PosX => 0.0,
            Front::PosY => -FRAC_PI_2,
            Front::NegX => PI,
            Front::NegY => FRAC_PI_2,
        };
        let quarter_turns = Mat3::from_cols_array(&Mat3::from_rotation_z(yaw).to_cols_array().map(f32::round));
        let turned = Affine3A::from_mat3(quarter_turns * upright);
        let own_height = geometry.bounds.transformed(&turned).size().z;
        let to_height = options.height.filter(|_| own_height > 0.0).map(|height| Vec3::splat(height / own_height));
        let sized = Affine3A::from_scale(to_height.or(options.scale).unwrap_or(Vec3::ONE)) * turned;
        let (bounds, far) = (geometry.bounds.transformed(&sized), sized.matrix3.as_dmat3() * geometry.origin);
        let is_remote = origin::is_far(far) && far.length() > 8.0 * f64::from(bounds.size().length());
        let (shift, offset) = match (options.origin, bounds.nonempty()) {
            (Some(Origin::Base), Some(bounds)) => (-bounds.center().with_z(bounds.min.z), DVec3::ZERO),
            (Some(Origin::Center), Some(bounds)) => (-bounds.center(), DVec3::ZERO),
            _ if is_remote => (-bounds.center(), far + bounds.center().as_dvec3()),
            _ => (far.as_vec3(), DVec3::ZERO),
        };
        let model_from_file = Affine3A::from_translation(shift) * sized;
        Self { geometry, model_from_file, offset, source: source.into(), animation: options.animation.clone() }
    }

    /// In the frame of an entity that draws it.
    pub fn bounds(&self) -> Bounds {
        self.geometry.bounds.transformed(&self.model_from_file)
    }

    /// The tightest box around it, on an entity with this matrix.
    pub fn bounds_under(&self, matrix: &Affine3A) -> Bounds {
        self.geometry.bounds_under(&(*matrix * self.model_from_file))
    }

    pub fn is_box(&self) -> bool {
        matches!(&self.geometry.submeshes[..], [only] if only.primitive.is_box)
    }

    pub fn is(&self, builtin: Builtin) -> bool {
        Arc::ptr_eq(&self.geometry, &builtin.geometry())
    }
}

/// The material of one part.
#[derive(Clone, Debug, PartialEq)]
pub struct MaterialSlot {
    pub pbr_material: PbrMaterial,
    /// `parts` has given it a colour or a material, so the entity's `color` leaves it alone.
    pub keeps_color: bool,
}

impl MaterialSlot {
    /// The base colour and opacity on an entity with this `color`.
    pub fn color(&self, of_entity: Option<Color>) -> Vec4 {
        let color = of_entity.filter(|_| !self.keeps_color).map_or(self.pbr_material.color, Color::linear);
        color.with_w(color.w * self.pbr_material.opacity)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Renderable {
    pub shape: ImportedModel,
    /// One for each part of the shape.
    pub material_slots: Vec<MaterialSlot>,
    /// Its model could not be loaded.
    pub is_placeholder: bool,
}

impl Renderable {
    pub fn is_two_sided(&self, submesh: &Submesh) -> bool {
        let pbr_material = &self.material_slots[submesh.part].pbr_material;
        // Holes let the inside of even a closed mesh be seen.
        let by_default = !self.shape.geometry.closed || pbr_material.cutoff().is_some();
        pbr_material.two_sided.unwrap_or(by_default) && !submesh.primitive.data.is_back_to_back
    }

    pub fn has_normal_map(&self) -> bool {
        self.material_slots.iter().any(|material_slot| material_slot.pbr_material.map(TextureSlot::Normal).is_some())
    }

    /// What to draw for a submesh: its primitive, with tangents if its material has a normal map.
    pub fn primitive<'a>(&self, submesh: &'a Submesh) -> &'a Arc<Primitive> {
        let pbr_material = &self.material_slots[submesh.part].pbr_material;
        let Some(map) = pbr_material.map(TextureSlot::Normal) else { return &submesh.primitive };
        // Heights, and an image that is turned or mirrored, need the image's true axes, which the shader finds.
        let [across, down] = map.image_from_uv.matrix2.to_cols_array_2d();
        let is_upright = across[0] > 0.0 && down[1] > 0.0 && across[1] == 0.0 && down[0] == 0.0;
        if pbr_material.usage(map) == Usage::Heights || !is_upright {
            return &submesh.primitive;
        }
        submesh.primitive.with_tangents(map.second_uv)
    }
    pub fn placeholder() -> Self {
        let shape = ImportedModel::new(Builtin::Cube.geometry(), "cube", &"cube".into(), Up::Z);
        let pbr_material = PbrMaterial {
            maps: vec![TextureBinding::new(TextureSlot::Color, Image::placeholder())],
            ..PbrMaterial::default()
        };
        Self { shape, material_slots: vec![MaterialSlot { pbr_material, keeps_color: true }], is_placeholder: true }
    }
}
