// The edge of a mask whose red is the selection, and whose green is what a save changed.

// The screen has two pixels to the usual one.
override DENSE: bool = false;

const SELECTED = vec3f(1.0, 0.35, 0.02);
const CHANGED = vec3f(0.05, 0.75, 1.0);

@group(0) @binding(0) var mask: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn at(pixel: vec2i) -> vec2f {
    return textureLoad(mask, clamp(pixel, vec2i(0), vec2i(textureDimensions(mask)) - 1), 0).rg;
}

// The greatest on both sides of a pixel.
fn across(pixel: vec2i, way: vec2i) -> vec2f {
    let step = way * select(1, 2, DENSE);
    return max(at(pixel + step), at(pixel - step));
}

@fragment
fn fragment(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(clip.xy);
    let own = at(pixel);
    let straight = max(across(pixel, vec2i(2, 0)), across(pixel, vec2i(0, 2)));
    let edge = max(straight, max(across(pixel, vec2i(1, 1)), across(pixel, vec2i(1, -1)))) * (1.0 - own);
    let change = max(edge.g, 0.3 * own.g);
    return mix(vec4f(CHANGED * change, change), vec4f(SELECTED, 1.0), edge.r);
}
