// From light in the scene to light on the screen.

// From this much light on, a surface counts as well lit.
const WELL_LIT = 0.6;
// So does one whose darkest channel is this bright, since 4% is little to it.
const PALE = 0.2;

// Khronos PBR Neutral. Up to 0.76 it only takes off the 4% that every non-metal reflects, so base
// colours show as written; above that it rolls off toward white. In dim light 4% of full light is
// most of what there is, and taking it off would leave only the hue, so that step shrinks with `incident`.
fn neutral(light: vec3f, incident: f32) -> vec3f {
    let darkest = min(light.r, min(light.g, light.b));
    let share = clamp(max(incident / WELL_LIT, darkest / PALE), 1e-3, 1.0);
    let toe = share * share * (2.0 - share);
    let low = min(darkest, 0.08 * toe);
    let color = light - (low - 6.25 * low * low / toe);
    let peak = max(max(color.r, max(color.g, color.b)), 0.76);
    let rolled = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    return mix(vec3f(rolled), color * (rolled / peak), 1.0 / (0.15 * (peak - rolled) + 1.0));
}

// `base` is the colour of the surface that the light comes from, which tells how much light fell on it.
fn tonemap(light: vec3f, base: vec3f) -> vec3f {
    let exposed = light * select(1.0, frame.exposure, EXPOSED);
    if TONEMAP {
        return neutral(exposed, max(exposed.r, max(exposed.g, exposed.b)) / (max(base.r, max(base.g, base.b)) + 0.025));
    }
    return saturate(exposed);
}
