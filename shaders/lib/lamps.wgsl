// Point and spot lights.
//
// The view is cut into columns, rows and depth slices, each with a bit for every lamp that reaches
// into it. A pixel visits only the lamps whose bit is set in all three of its own.

struct Lamp {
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

@group(0) @binding(10) var<storage> lamps: array<Lamp>;
@group(0) @binding(11) var<storage> lamp_bits: array<u32>;
// For each shadow map, clip space from positions relative to its lamp.
@group(0) @binding(12) var<storage> lamp_views: array<mat4x4f>;

fn lamp_shadow(lamp: Lamp, point: Point, toward: vec3f, distance: f32) -> f32 {
    let radius = select(1.5, 3.0, FINE);
    let grazing = 1.0 - saturate(dot(point.face, toward));
    let lift = lamp.texel * distance * (radius + 1.0) * (0.3 + sqrt(grazing));
    let offset = point.position + point.face * lift - lamp.position;
    var layer = lamp.layer;
    if lamp.cube != 0u {
        let size = abs(offset);
        let axis = select(select(2, 1, size.y > size.z), 0, size.x > max(size.y, size.z));
        layer += 2 * axis + i32(offset[axis] < 0.0);
    }
    let clip = lamp_views[layer] * vec4f(offset, 1.0);
    let probe = Probe(clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5, layer, clip.z / clip.w, vec2f(0.0));
    let texel = 1.0 / f32(textureDimensions(lamp_maps).x);
    if FINE {
        return disc(lamp_maps, probe, texel, radius, 0.0);
    }
    return tent(lamp_maps, probe, texel);
}

fn lamp_light(lamp: Lamp, point: Point) -> vec3f {
    let offset = lamp.position - point.position;
    let squared = max(dot(offset, offset), 1e-8);
    let toward = offset * inverseSqrt(squared);
    // The inverse square, eased to nothing at its range (Karis 2013).
    let share = squared / (lamp.range * lamp.range);
    let ease = saturate(1.0 - share * share) * saturate(dot(-toward, lamp.direction) * lamp.cone.x + lamp.cone.y);
    var strength = ease * ease / squared;
    if strength * dot(point.normal, toward) <= 0.0 {
        return vec3f(0.0);
    }
    if SHADOWED_LAMPS && lamp.layer >= 0 {
        strength *= lamp_shadow(lamp, point, toward, sqrt(squared));
    }
    return lamp.color * strength * reflected(point, toward);
}

fn all_lamps(point: Point, pixel: vec2f) -> vec3f {
    let slice = log2(max(dot(point.position, frame.forward), 1e-9)) * frame.slices.x + frame.slices.y;
    let bins = vec3u(clamp(vec3f(pixel / frame.size * f32(LAMP_BINS), slice), vec3f(0.0), vec3f(f32(LAMP_BINS - 1))));
    let starts = (bins + vec3u(0u, 1u, 2u) * u32(LAMP_BINS)) * frame.lamp_words;
    var light = vec3f(0.0);
    for (var word = 0u; word < frame.lamp_words; word++) {
        var bits = lamp_bits[starts.x + word] & lamp_bits[starts.y + word] & lamp_bits[starts.z + word];
        while bits != 0u {
            light += lamp_light(lamps[word * 32u + firstTrailingBit(bits)], point);
            bits &= bits - 1u;
        }
    }
    return light;
}
