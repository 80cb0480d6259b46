//! The lights of a frame: those that the scene has, and the defaults for what it leaves out.

use glam::Vec3;

use super::pipelines::IblSource;
use super::punctual::PunctualLight;
use super::view::RenderView;
use crate::scene::{self, Color, Light};
use crate::world::{EntityId, World};

pub const MAX_SUNS: usize = 4;

pub struct DirectionalLight {
    /// Absent for the default sun.
    pub entity: Option<EntityId>,
    pub toward: Vec3,
    pub color: Vec3,
    pub shadows: bool,
}

#[derive(Default)]
pub struct FrameLights {
    /// The brightest few, those with shadows first.
    pub suns: Vec<DirectionalLight>,
    /// In an order that does not depend on the view, so that each keeps its shadow maps.
    pub punctual_lights: Vec<PunctualLight>,
    pub ambient: Vec3,
    pub environment: IblSource,
}

impl FrameLights {
    pub fn of(world: &World, render_view: &RenderView) -> Self {
        let mut lighting = Self::default();
        let (mut has_sun, mut has_ambient) = (false, false);
        let frustum = render_view.frustum();
        for (entity, light, matrix) in world.lights() {
            has_sun |= matches!(light, Light::Sun(_));
            has_ambient |= matches!(light, Light::Ambient(_));
            if !world.is_shown(entity) {
                continue;
            }
            let strength = |color: Color, intensity: f32| color.linear().truncate() * intensity;
            let turned =
                |direction: Vec3| matrix.transform_vector3(direction.normalize()).normalize_or(direction.normalize());
            let punctual = |color, range: Option<f32>, shadows, cone| {
                PunctualLight::new(entity, matrix.translation.into(), color, range, shadows, cone)
            };
            match light {
                Light::Ambient(ambient) => lighting.ambient += strength(ambient.color, ambient.intensity),
                Light::Sun(sun) => lighting.suns.push(DirectionalLight {
                    entity: Some(entity),
                    toward: -turned(sun.direction),
                    color: strength(sun.color, sun.intensity),
                    shadows: sun.shadows,
                }),
                Light::Point(point) => lighting.punctual_lights.push(punctual(
                    strength(point.color, point.intensity),
                    point.range,
                    point.shadows,
                    None,
                )),
                Light::Spot(spot) => {
                    let cone = Some((turned(spot.direction), spot.angle.to_radians() / 2.0));
                    lighting.punctual_lights.push(punctual(
                        strength(spot.color, spot.intensity),
                        spot.range,
                        spot.shadows,
                        cone,
                    ));
                }
            }
        }
        if !has_sun {
            let sun = scene::Sun::fallback();
            let (toward, color) = (-sun.direction.normalize(), sun.color.linear().truncate() * sun.intensity);
            lighting.suns.push(DirectionalLight { entity: None, toward, color, shadows: true });
        }
        lighting.environment = match world.environment {
            Some(_) => IblSource::Panorama,
            None if has_ambient => IblSource::None,
            None => IblSource::Studio,
        };
        lighting.suns.retain(|sun| sun.color != Vec3::ZERO);
        lighting.suns.sort_by(|a, b| b.color.element_sum().total_cmp(&a.color.element_sum()));
        lighting.suns.truncate(MAX_SUNS);
        lighting.suns.sort_by_key(|sun| !sun.shadows);
        // One with shadows stays while it is out of view, or all after it would change maps.
        let few_shadows = lighting.punctual_lights.iter().filter(|punctual| punctual.shadows).count() <= 6;
        lighting.punctual_lights.retain(|punctual| {
            punctual.color != Vec3::ZERO && (punctual.shadows && few_shadows || frustum.sees(&punctual.bounds()))
        });
        lighting
    }
}
