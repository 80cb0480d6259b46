// Reading shadow maps. Depth grows toward the light. Every bias follows from the size of a texel,
// so there is none to tune.

@group(0) @binding(6) var sun_maps: texture_depth_2d_array;
// The same maps, to read their depths rather than compare with them.
@group(0) @binding(7) var sun_depths: texture_2d_array<f32>;
@group(0) @binding(8) var punctual_maps: texture_depth_2d_array;
@group(0) @binding(9) var shadow_sampler: sampler_comparison;

// How fast a sun's shadow blurs with distance from what casts it: the tangent of its radius.
const SUN_SIZE = 0.035;
// The widest blur, in texels.
const WIDEST = 24.0;

// A place in a shadow map, on a surface whose depth changes by `slope` for each texel.
struct ShadowCoord {
    uv: vec2f,
    layer: i32,
    depth: f32,
    slope: vec2f,
}

fn tap(maps: texture_depth_2d_array, coord: ShadowCoord, texel: f32, offset: vec2f, bias: f32) -> f32 {
    // Near taps already clear the surface, and following it uphill could take them through a ceiling.
    let rise = dot(coord.slope, offset);
    let depth = max(coord.depth + max(min(rise, 0.0), rise - 1.3 * length(coord.slope)) + bias, 0.0);
    return textureSampleCompareLevel(maps, shadow_sampler, coord.uv + offset * texel, coord.layer, depth);
}

// A tent three texels wide, from four bilinear taps (Castaño 2013).
fn tent(maps: texture_depth_2d_array, coord: ShadowCoord, texel: f32) -> f32 {
    let within = fract(coord.uv / texel + 0.5);
    let low = 3.0 - 2.0 * within;
    let high = 1.0 + 2.0 * within;
    let a = (2.0 - within) / low - 1.0 - within;
    let b = within / high + 1.0 - within;
    return (low.y * (low.x * tap(maps, coord, texel, a, 0.0) + high.x * tap(maps, coord, texel, vec2f(b.x, a.y), 0.0))
        + high.y * (low.x * tap(maps, coord, texel, vec2f(a.x, b.y), 0.0) + high.x * tap(maps, coord, texel, b, 0.0))) / 16.0;
}

// Points spread evenly over the unit disc, along Vogel's spiral.
fn spiral(index: i32, count: i32) -> vec2f {
    let angle = f32(index) * 2.39996323;
    return vec2f(cos(angle), sin(angle)) * sqrt((f32(index) + 0.5) / f32(count));
}

// The mean over a disc. The bias grows by `cone` for each texel outward.
fn disc(maps: texture_depth_2d_array, coord: ShadowCoord, texel: f32, radius: f32, cone: f32) -> f32 {
    let count = i32(clamp(radius * 6.0, 12.0, 48.0));
    var lit = 0.0;
    for (var i = 0; i < count; i++) {
        let offset = spiral(i, count) * radius;
        lit += tap(maps, coord, texel, offset, length(offset) * cone);
    }
    return lit / f32(count);
}

// Sharp where a shadow meets what casts it, and softer farther off (Fernando 2005).
// `rise` is the depth that one texel's width amounts to.
fn pcss(coord: ShadowCoord, size: f32, rise: f32) -> f32 {
    var heights = vec2f(0.0);
    for (var i = 0; i < 24; i++) {
        let direction = spiral(i, 24);
        let offset = direction * length(direction) * WIDEST;
        let texel = clamp(vec2i(coord.uv * size + offset), vec2i(0), vec2i(i32(size) - 1));
        let depth = textureLoad(sun_depths, texel, coord.layer, 0).r;
        let height = (depth - coord.depth - dot(coord.slope, offset)) / rise;
        // Only what is high enough to stand before some of the sun's disc counts.
        if depth > 0.0 && height * SUN_SIZE > 0.5 * length(offset) - 1.0 && height > 0.0 {
            heights += vec2f(height, 1.0);
        }
    }
    if heights.y == 0.0 {
        return tent(sun_maps, coord, 1.0 / size);
    }
    let radius = clamp(heights.x / heights.y * SUN_SIZE, 1.5, WIDEST);
    return disc(sun_maps, coord, 1.0 / size, radius, rise * 0.5);
}

fn cascade_light(sun: Sun, point: SurfacePoint, layer: i32) -> f32 {
    let cascade = frame.cascades[layer];
    let facing = vec3f(dot(point.face, sun.right), -dot(point.face, sun.up), dot(point.face, sun.toward));
    let tilt = clamp(-facing.xy / max(facing.z, 0.05), vec2f(-6.0), vec2f(6.0));
    // A bilinear tap compares one depth with four texels, of which some lie uphill. Standing this
    // far off the face clears them at any slope, and unlike a bias in depth it lets no light in at
    // the corners of a room.
    let position = point.position + (point.face * 2.2 + point.normal * 0.3) * cascade.w;
    let rise = cascade.w * sun.depth_scale;
    let coord = ShadowCoord(
        vec2f(dot(position, sun.right), -dot(position, sun.up)) * cascade.x + cascade.yz,
        layer,
        dot(position, sun.toward) * sun.depth_scale + sun.depth_offset + 4e-7,
        tilt * rise,
    );
    let texel = cascade.x * cascade.w;
    if HIGH_QUALITY {
        return pcss(coord, 1.0 / texel, rise);
    }
    return tent(sun_maps, coord, texel);
}

// The share of a sun's light that reaches a point. Each cascade reaches three times as far as the
// last, and fades into the next over its last part.
fn sun_light(sun: Sun, point: SurfacePoint) -> f32 {
    let level = log2(length(point.position) / sun.first_reach) / log2(3.0);
    let cascade = clamp(ceil(level), 0.0, sun.last_cascade);
    let layer = i32(sun.first_layer + cascade);
    var lit = cascade_light(sun, point, layer);
    if HIGH_QUALITY {
        let fade = saturate((level - cascade) * 6.0 + 1.0);
        if fade > 0.0 && cascade < sun.last_cascade {
            lit = mix(lit, cascade_light(sun, point, layer + 1), fade);
        }
    }
    return lit;
}
