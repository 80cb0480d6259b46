// The edge of a mask whose red is the selection, and whose green is what a save changed.

// The screen has two pixels to the usual one.
override HIDPI: bool = false;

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

@fragment
fn fragment(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(clip.xy);
    let own = at(pixel);
    let step = select(1, 2, HIDPI);
    let near = array(at(pixel + step), at(pixel - step), at(pixel + vec2i(step, -step)), at(pixel + vec2i(-step, step)));
    let far = max(max(at(pixel + vec2i(2 * step, 0)), at(pixel - vec2i(2 * step, 0))), max(at(pixel + vec2i(0, 2 * step)), at(pixel - vec2i(0, 2 * step))));
    let edge = max(far, max(max(near[0], near[1]), max(near[2], near[3]))) * (1.0 - own);
    // A dark line inside the bright one lets it show against any colour.
    let rim = own.r * (1.0 - near[0].r * near[1].r * near[2].r * near[3].r);
    let change = max(edge.g, 0.15 * own.g);
    return mix(vec4f(CHANGED * change, change), vec4f(SELECTED * edge.r, 1.0), edge.r + rim);
}
