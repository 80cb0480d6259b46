// From light in the scene to light on the screen.

// Khronos PBR Neutral. Up to 0.76 it only takes off the 4% that every non-metal reflects, so base
// colours show as written; above that it rolls off toward white.
fn neutral(light: vec3f) -> vec3f {
    let low = min(light.r, min(light.g, light.b));
    let color = light - select(0.04, low - 6.25 * low * low, low < 0.08);
    let peak = max(max(color.r, max(color.g, color.b)), 0.76);
    let rolled = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    return mix(vec3f(rolled), color * (rolled / peak), 1.0 / (0.15 * (peak - rolled) + 1.0));
}

fn displayed(light: vec3f) -> vec3f {
    let exposed = light * select(1.0, frame.exposure, EXPOSED);
    if TONEMAP {
        return neutral(exposed);
    }
    return saturate(exposed);
}
