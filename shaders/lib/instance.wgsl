// Meshes, their instances and their materials.

override COLOR_MAP: bool = false;
override ALPHA_MAP: bool = false;
override NORMAL_MAP: bool = false;
override ROUGHNESS_MAP: bool = false;
override METAL_MAP: bool = false;
override OCCLUSION_MAP: bool = false;
override EMISSIVE_MAP: bool = false;
// Some map has a UV matrix, or uses the second set.
override UV_TRANSFORM: bool = false;
override EMISSIVE: bool = false;
override ALPHA_TEST: bool = false;
// The holes have hard edges in the image, as leaves and fences do.
override ALPHA_MIP_BOOST: bool = false;
// The alpha of images and vertices counts toward the surface's opacity.
override TEXTURE_ALPHA: bool = false;
override BLEND: bool = false;
// It is solid wherever its alpha is full. Those parts are drawn first, without `BLEND`, and write their depth.
override PARTLY_OPAQUE: bool = false;
override UNLIT: bool = false;
override GLOSSY: bool = false;
// Some vertices have no normal.
override FLAT: bool = false;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

// Instances are vertex attributes, since software drivers read storage buffers lane by lane.
struct Instance {
    // The rows of its matrix.
    @location(3) x: vec4f,
    @location(4) y: vec4f,
    @location(5) z: vec4f,
    @location(6) color: vec4f,
    // Its part's number, and 1 if it has no colour of its own.
    @location(7) tags: vec2u,
}

struct ExtraAttributes {
    @location(8) color: vec4f,
    @location(9) second_uv: vec2f,
    @location(10) tangent: vec4f,
}

// The rows of a map's UV matrix. The first one's w is 1 for the second UV set.
struct Mapping {
    u: vec4f,
    v: vec4f,
}

struct Material {
    emissive: vec3f,
    cutoff: f32,
    roughness: f32,
    metallic: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    mappings: array<Mapping, 7>,
}

@group(1) @binding(0) var color_image: texture_2d<f32>;
@group(1) @binding(1) var alpha_image: texture_2d<f32>;
@group(1) @binding(2) var normal_image: texture_2d<f32>;
@group(1) @binding(3) var roughness_image: texture_2d<f32>;
@group(1) @binding(4) var metal_image: texture_2d<f32>;
@group(1) @binding(5) var occlusion_image: texture_2d<f32>;
@group(1) @binding(6) var emissive_image: texture_2d<f32>;
@group(1) @binding(7) var color_sampler: sampler;
@group(1) @binding(8) var alpha_sampler: sampler;
@group(1) @binding(9) var normal_sampler: sampler;
@group(1) @binding(10) var roughness_sampler: sampler;
@group(1) @binding(11) var metal_sampler: sampler;
@group(1) @binding(12) var occlusion_sampler: sampler;
@group(1) @binding(13) var emissive_sampler: sampler;
@group(1) @binding(14) var<uniform> material: Material;

fn transform_vector(instance: Instance, v: vec3f) -> vec3f {
    return vec3f(dot(instance.x.xyz, v), dot(instance.y.xyz, v), dot(instance.z.xyz, v));
}

fn transform_point(instance: Instance, position: vec3f) -> vec3f {
    return transform_vector(instance, position) + (vec3f(instance.x.w, instance.y.w, instance.z.w) - view.origin);
}

// `uvs` holds both sets.
fn mapped(mapping: Mapping, uvs: vec4f) -> vec2f {
    if !UV_TRANSFORM {
        return uvs.xy;
    }
    let uv = vec3f(select(uvs.xy, uvs.zw, mapping.u.w > 0.0), 1.0);
    return vec2f(dot(mapping.u.xyz, uv), dot(mapping.v.xyz, uv));
}

// The anisotropic filter of Mesa 22's software driver visits every texel under a pixel, which on a
// face that is nearly edge-on takes hours. So a software adapter gets a few taps along the long axis.
fn sample_image(image: texture_2d<f32>, image_sampler: sampler, uv: vec2f) -> vec4f {
    if !SHADER_ANISOTROPY {
        return textureSample(image, image_sampler, uv);
    }
    let size = vec2f(textureDimensions(image));
    let steps = array(dpdx(uv), dpdy(uv));
    let texels = vec2f(length(steps[0] * size), length(steps[1] * size));
    let major = max(texels.x, texels.y);
    let minor = min(texels.x, texels.y);
    let axis = select(steps[1], steps[0], texels.x > texels.y);
    let count = clamp(i32(major / max(minor, 1.0) + 0.75), 1, MAX_ANISOTROPY);
    let level = log2(max(major / f32(count), minor));
    var sum = vec4f(0.0);
    for (var i = 0; i < count; i++) {
        sum += textureSampleLevel(image, image_sampler, uv + axis * ((f32(i) + 0.5) / f32(count) - 0.5), level);
    }
    return sum / f32(count);
}

// A software driver filters plain bytes much faster than sRGB ones, so there the curve comes after
// the filter. The mipmaps are averaged in linear light either way. The cubic is Ian Taylor's fit.
fn linear(texel: vec4f) -> vec4f {
    if HIGH_QUALITY {
        return texel;
    }
    return vec4f(texel.rgb * (texel.rgb * (texel.rgb * 0.305306011 + 0.682171111) + 0.012522878), texel.a);
}

// The colour image, with the alpha of both it and the alpha image.
fn image_color(uvs: vec4f) -> vec4f {
    var color = vec4f(1.0);
    if COLOR_MAP {
        color = linear(sample_image(color_image, color_sampler, mapped(material.mappings[0], uvs)));
    }
    if ALPHA_MAP {
        color.a *= sample_image(alpha_image, alpha_sampler, mapped(material.mappings[1], uvs)).a;
    }
    return color;
}

// Averaging thins leaves and wires until they vanish, so the cutoff falls for smaller mipmaps.
fn is_hole(alpha: f32, uvs: vec4f) -> bool {
    if !ALPHA_MIP_BOOST {
        return alpha < material.cutoff;
    }
    var size = vec2f(textureDimensions(color_image));
    if ALPHA_MAP {
        size = vec2f(textureDimensions(alpha_image));
    }
    let texels = fwidth(mapped(material.mappings[u32(ALPHA_MAP)], uvs)) * size;
    let level = clamp(log2(max(texels.x, texels.y)) - 2.0, 0.0, 4.0);
    return alpha * (1.0 + 0.2 * level) < material.cutoff;
}
