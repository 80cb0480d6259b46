// What a frame knows, and the switches that specialise a pipeline for it.
// Positions are relative to `view.origin`, which keeps them precise far from the world's own.

// A software driver takes as long to load one uniform as to do ten sums, so the usual values of
// several are switches too.
override PERSPECTIVE: bool = true;
override EXPOSED: bool = false;
override AMBIENT: bool = false;
// 0 for none, 1 for the built-in studio, 2 for a panorama.
override ENVIRONMENT: u32 = 0;
override SUNS: u32 = 0;
// Suns with shadows come first.
override SHADOWED_SUNS: u32 = 0;
override PUNCTUAL_LIGHTS: bool = false;
override PUNCTUAL_SHADOWS: bool = false;
// Ambient occlusion, and shadows that soften with distance.
override HIGH_QUALITY: bool = false;
// Samplers are only trilinear, and the shader filters anisotropically.
override SHADER_ANISOTROPY: bool = false;
override TONEMAP: bool = true;
// 0 for materials, 1 for a colour for each part, 2 for normals.
override DEBUG_VIEW: u32 = 0;

const PI = 3.14159265;

struct View {
    clip_from_relative: mat4x4f,
    origin: vec3f,
}

struct Sun {
    toward: vec3f,
    first_layer: f32,
    color: vec3f,
    last_cascade: f32,
    right: vec3f,
    // How far from the eye the first cascade reaches.
    first_reach: f32,
    up: vec3f,
    // Depth in its shadow maps, from the distance along `toward`.
    depth_scale: f32,
    depth_offset: f32,
}

struct Frame {
    // The picture's left, top, width and height: at a depth of 1, or in metres without perspective.
    window: vec4f,
    right: vec3f,
    exposure: f32,
    up: vec3f,
    // Pixels of the picture on a side of one of the occlusion.
    occlusion_step: f32,
    forward: vec3f,
    // The near plane with perspective, and the far plane without.
    plane: f32,
    // The colour of lines that have none of their own.
    ink: vec3f,
    // The height of the whole picture in pixels, of which this may be one tile.
    full_height: f32,
    ambient: vec3f,
    punctual_words: u32,
    size: vec2f,
    // A punctual light slice is log2(depth) * x + y.
    slices: vec2f,
    irradiance: array<vec4f, 9>,
    suns: array<Sun, 4>,
    // For each layer: UV from a sun's right and up is times x, plus yz. A texel is w metres.
    cascades: array<vec4f, 32>,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<uniform> frame: Frame;

// One triangle that covers the picture, at the farthest depth.
fn fullscreen_triangle(index: u32) -> vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// How much wider than `frame.window` the picture is at some depth.
fn spread(depth: f32) -> f32 {
    return select(1.0, depth, PERSPECTIVE);
}

// The way that the eye looks to see a point.
fn ray_to(position: vec3f) -> vec3f {
    if PERSPECTIVE {
        return normalize(position);
    }
    return frame.forward;
}

// Rightward and upward from the middle of the picture, in the units of `frame.window`.
fn across_window(pixel: vec2f) -> vec2f {
    return frame.window.xy + pixel / frame.size * frame.window.zw;
}
