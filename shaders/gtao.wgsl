// How open each pixel is to the light from all around, from the depth picture: ground-truth ambient
// occlusion (Jimenez 2016). Its reach is a share of the picture, so it suits scenes of any size.

// Depth for `measure`, and its result for `blur`.
@group(0) @binding(2) var source: texture_2d<f32>;

const SLICES = 4;
const STEPS = 6;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return fullscreen_triangle(index);
}

fn load(texel: vec2i) -> vec2f {
    return textureLoad(source, clamp(texel, vec2i(0), vec2i(textureDimensions(source)) - 1), 0).rg;
}

// Rightward, upward and toward the eye.
fn seen_at(texel: vec2i) -> vec3f {
    let stored = load(texel).r;
    let depth = select((1.0 - stored + 1e3 * f32(stored == 0.0)) * frame.plane, frame.plane / max(stored, 1e-15), PERSPECTIVE);
    let pixel = (vec2f(texel) + 0.5) * frame.size / vec2f(textureDimensions(source));
    return vec3f(across_window(pixel) * spread(depth), -depth);
}

// The change across one texel, on whichever side carries on the same surface.
fn tangent(texel: vec2i, center: vec3f, step: vec2i) -> vec3f {
    let ahead = seen_at(texel + step) - center;
    let behind = center - seen_at(texel - step);
    let size = vec2i(textureDimensions(source));
    let use_ahead = any(texel < step) || all(texel + step < size) && abs(ahead.z) < abs(behind.z);
    return normalize(select(behind, ahead, use_ahead));
}

// The cosine, from the eye's direction, of the highest thing along one direction across the picture.
fn horizon(texel: vec2i, center: vec3f, normal: vec3f, toward_eye: vec3f, direction: vec2f, lowest: f32, jitter: f32) -> f32 {
    let pixels = min(frame.full_height * OCCLUSION_REACH, f32(OCCLUSION_MARGIN));
    let reach = pixels * -frame.window.w / frame.size.y * spread(-center.z);
    var highest = lowest;
    for (var step = 0; step < STEPS; step++) {
        let share = (f32(step) + jitter) / f32(STEPS);
        let other = texel + vec2i(round(direction * (1.5 + share * share * pixels / frame.occlusion_step)));
        if any(other < vec2i(0)) || any(other >= vec2i(textureDimensions(source))) {
            break;
        }
        let offset = seen_at(other) - center;
        let distance = length(offset);
        // The small allowance keeps a flat surface from shading itself where texels round.
        let cosine = dot(offset, toward_eye) / distance - 0.04;
        // At a grazing angle that is not enough, so what lies in the surface's own plane counts for nothing.
        let above = saturate(dot(offset, normal) / distance * 25.0 - 0.25);
        highest = max(highest, mix(lowest, cosine, above * (1.0 - smoothstep(0.2, 1.3, distance / reach))));
    }
    return clamp(highest, -1.0, 1.0);
}

// The cosine-weighted light between the eye's direction and a horizon, with the normal at `tilt`.
fn arc(horizon: f32, tilt: f32) -> f32 {
    return (cos(tilt) + 2.0 * horizon * sin(tilt) - cos(2.0 * horizon - tilt)) / 4.0;
}

@fragment
fn measure(@builtin(position) pixel: vec4f) -> @location(0) vec2f {
    let texel = vec2i(pixel.xy);
    if load(texel).r == 0.0 {
        return vec2f(1.0, 100.0);
    }
    let center = seen_at(texel);
    let normal = normalize(cross(tangent(texel, center, vec2i(0, 1)), tangent(texel, center, vec2i(1, 0))));
    let toward_eye = select(vec3f(0.0, 0.0, 1.0), normalize(-center), PERSPECTIVE);
    // Sixteen neighbours each look in other directions and at other distances, and `blur` averages them.
    let cell = (texel.x & 3) * 4 + ((texel.x + texel.y) & 3);
    let turn = (f32((cell * 5) & 15) + 0.5) / 16.0;

    var sums = vec2f(0.0);
    for (var slice = 0; slice < SLICES; slice++) {
        let angle = (f32(slice) + turn) * PI / f32(SLICES);
        let direction = vec2f(cos(angle), sin(angle));
        // Neighbouring directions get far-apart distances, or an edge would leave bands.
        let jitter = fract((f32(slice) + turn) * 16.0 * 0.618034);
        let axis = normalize(cross(vec3f(direction.x, -direction.y, 0.0), toward_eye));
        let projected = normal - axis * dot(normal, axis);
        let tilt = clamp(atan2(dot(projected, cross(toward_eye, axis)), dot(projected, toward_eye)), -1.57, 1.57);
        let ahead = acos(horizon(texel, center, normal, toward_eye, direction, -sin(tilt), jitter));
        let behind = -acos(horizon(texel, center, normal, toward_eye, -direction, sin(tilt), jitter));
        let whole = arc(tilt + PI / 2.0, tilt) + arc(tilt - PI / 2.0, tilt);
        sums += length(projected) * vec2f(arc(ahead, tilt) + arc(behind, tilt), whole);
    }
    return vec2f(saturate(1.01 * sums.x / max(sums.y, 1e-6)), log2(-center.z));
}

// A box four texels wide, which takes in each of the sixteen once, and stops at steps in depth.
@fragment
fn blur(@builtin(position) pixel: vec4f) -> @location(0) vec2f {
    let texel = vec2i(pixel.xy);
    let own = load(texel);
    if own.y == 100.0 {
        return own;
    }
    var sums = vec2f(0.0);
    for (var y = -2; y <= 2; y++) {
        for (var x = -2; x <= 2; x++) {
            let other = load(texel + vec2i(x, y));
            let rim = select(1.0, 0.5, abs(x) == 2) * select(1.0, 0.5, abs(y) == 2);
            sums += vec2f(other.x, 1.0) * rim * saturate(1.5 - abs(other.y - own.y) * 25.0);
        }
    }
    // The picture shows only part of what stands in the way, so the rest is made up for.
    return vec2f(pow(sums.x / sums.y, 1.5), own.y);
}
