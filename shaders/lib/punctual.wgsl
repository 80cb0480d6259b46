// Point and spot lights.
//
// The view is cut into columns, rows and depth slices, each with a bit for every punctual light that reaches
// into it. A pixel visits only the punctual lights whose bit is set in all three of its own.

struct PunctualLight {
    position: vec3f,
    range: f32,
    color: vec3f,
    // Its first shadow map, or -1.
    layer: i32,
    direction: vec3f,
    // It has six maps, one for each side of each axis.
    cube: u32,
    // Its cone lets through the cosine from `direction`, times x, plus y.
    cone: vec2f,
    // The width of a texel of its shadow maps, at a distance of 1.
    texel: f32,
}

@group(0) @binding(10) var<storage> punctual_lights: array<PunctualLight>;
@group(0) @binding(11) var<storage> punctual_bits: array<u32>;
// For each shadow map, clip space from positions relative to its punctual light.
@group(0) @binding(12) var<storage> punctual_views: array<mat4x4f>;

fn punctual_shadow(punctual: PunctualLight, point: SurfacePoint, toward: vec3f, distance: f32) -> f32 {
    let radius = select(1.5, 3.0, HIGH_QUALITY);
    let grazing = 1.0 - saturate(dot(point.face, toward));
    let lift = punctual.texel * distance * (radius + 1.0) * (0.3 + sqrt(grazing));
    let offset = point.position + point.face * lift - punctual.position;
    var layer = punctual.layer;
    if punctual.cube != 0u {
        let size = abs(offset);
        let axis = select(select(2, 1, size.y > size.z), 0, size.x > max(size.y, size.z));
        layer += 2 * axis + i32(offset[axis] < 0.0);
    }
    let clip = punctual_views[layer] * vec4f(offset, 1.0);
    let coord = ShadowCoord(clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5, layer, clip.z / clip.w, vec2f(0.0));
    let texel = 1.0 / f32(textureDimensions(punctual_maps).x);
    if HIGH_QUALITY {
        return disc(punctual_maps, coord, texel, radius, 0.0);
    }
    return tent(punctual_maps, coord, texel);
}

fn punctual_light(punctual: PunctualLight, point: SurfacePoint) -> vec3f {
    let offset = punctual.position - point.position;
    let squared = max(dot(offset, offset), 1e-8);
    let toward = offset * inverseSqrt(squared);
    // The inverse square, eased to nothing at its range (Karis 2013).
    let share = squared / (punctual.range * punctual.range);
    let ease = saturate(1.0 - share * share) * saturate(dot(-toward, punctual.direction) * punctual.cone.x + punctual.cone.y);
    var strength = ease * ease / squared;
    if strength * dot(point.normal, toward) <= 0.0 {
        return vec3f(0.0);
    }
    if PUNCTUAL_SHADOWS && punctual.layer >= 0 {
        strength *= punctual_shadow(punctual, point, toward, sqrt(squared));
    }
    return punctual.color * strength * brdf(point, toward);
}

fn all_punctual_lights(point: SurfacePoint, pixel: vec2f) -> vec3f {
    let slice = log2(max(dot(point.position, frame.forward), 1e-9)) * frame.slices.x + frame.slices.y;
    let bins = vec3u(clamp(vec3f(pixel / frame.size * f32(PUNCTUAL_BINS), slice), vec3f(0.0), vec3f(f32(PUNCTUAL_BINS - 1))));
    let starts = (bins + vec3u(0u, 1u, 2u) * u32(PUNCTUAL_BINS)) * frame.punctual_words;
    var light = vec3f(0.0);
    for (var word = 0u; word < frame.punctual_words; word++) {
        var bits = punctual_bits[starts.x + word] & punctual_bits[starts.y + word] & punctual_bits[starts.z + word];
        while bits != 0u {
            light += punctual_light(punctual_lights[word * 32u + firstTrailingBit(bits)], point);
            bits &= bits - 1u;
        }
    }
    return light;
}
