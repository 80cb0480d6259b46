// Lit faces. A mesh with extra attributes has entry points of its own, so that others do not pay for them.

// The floor of the default backdrop, of which only the shadows show.
override SHADOW_CATCHER: bool = false;

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) position_u: vec4f,
    @location(1) normal_v: vec4f,
    @location(2) @interpolate(flat, either) color: vec4f,
}

struct ExtendedVaryings {
    @builtin(position) clip: vec4f,
    @location(0) position_u: vec4f,
    @location(1) normal_v: vec4f,
    @location(2) @interpolate(flat, either) color: vec4f,
    @location(3) tint: vec4f,
    @location(4) second_uv: vec2f,
    @location(5) tangent: vec4f,
}

fn unit(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-36));
}

// -1 for an instance that is mirrored.
fn handedness(instance: Instance) -> f32 {
    return select(1.0, -1.0, dot(instance.x.xyz, cross(instance.y.xyz, instance.z.xyz)) < 0.0);
}

fn project(vertex: Vertex, instance: Instance) -> Varyings {
    let position = transform_point(instance, vertex.position);
    // The cofactors are the inverse transpose, but for a factor, and need no division.
    let x = instance.x.xyz;
    let y = instance.y.xyz;
    let z = instance.z.xyz;
    let normal = unit(vertex.normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y))) * handedness(instance);
    var color = instance.color;
    if DEBUG_VIEW == 1u {
        let hue = f32(instance.tags.x) * 0.618034;
        color = vec4f(0.42 + 0.38 * cos(2.0 * PI * (hue - vec3f(0.0, 1.0, 2.0) / 3.0)), color.a);
    }
    let clip = view.clip_from_relative * vec4f(position, 1.0);
    return Varyings(clip, vec4f(position, vertex.uv.x), vec4f(normal, vertex.uv.y), color);
}

@vertex
fn plain_vertex(vertex: Vertex, instance: Instance) -> Varyings {
    return project(vertex, instance);
}

@vertex
fn extended_vertex(vertex: Vertex, instance: Instance, extra: ExtraAttributes) -> ExtendedVaryings {
    let out = project(vertex, instance);
    let tangent = vec4f(unit(transform_vector(instance, extra.tangent.xyz)), extra.tangent.w * handedness(instance));
    return ExtendedVaryings(out.clip, out.position_u, out.normal_v, out.color, extra.color, extra.second_uv, tangent);
}

// Bends a normal by the normal map. Without tangents, the image's axes come from how the UVs
// change across the screen (Schüler 2013).
fn apply_normal_map(normal: vec3f, position: vec3f, uvs: vec4f, tangent: vec4f, side: f32) -> vec3f {
    let uv = mapped(material.mappings[2], uvs);
    let bend = sample_image(normal_image, normal_sampler, uv).xyz * 2.0 - 1.0;
    let across = cross(dpdy(position), normal);
    let down = cross(normal, dpdx(position));
    let winding = select(1.0, -1.0, dot(dpdx(position), across) < 0.0);
    var right = unit(across * dpdx(uv).x + down * dpdy(uv).x) * winding;
    var up = -unit(across * dpdx(uv).y + down * dpdy(uv).y) * winding;
    if tangent.w != 0.0 {
        right = unit(tangent.xyz);
        up = cross(normal * side, right) * tangent.w;
    }
    return unit((right * bend.x + up * bend.y) * (material.normal_scale * side) + normal * bend.z);
}

fn sun_on(point: SurfacePoint, index: u32) -> vec3f {
    let sun = frame.suns[index];
    var light = sun.color * brdf(point, sun.toward);
    if index < SHADOWED_SUNS && dot(point.normal, sun.toward) > 0.0 {
        light *= sun_light(sun, point);
    }
    return light;
}

fn floor_shade(point: SurfacePoint, pixel: vec2f, uv: vec2f) -> vec4f {
    var light = 1.0;
    if SHADOWED_SUNS > 0u {
        light = mix(0.55, 1.0, sun_light(frame.suns[0], point));
    }
    if HIGH_QUALITY {
        light *= sample_ao(pixel, point.position);
    }
    let edge = min(uv, 1.0 - uv);
    let darkness = (1.0 - light) * smoothstep(0.0, 0.05, min(edge.x, edge.y));
    // Blending in nothing can still round the background by a step, which would show the floor's outline.
    if darkness < 0.002 {
        discard;
    }
    return vec4f(0.0, 0.0, 0.0, darkness);
}

fn shade(in: Varyings, tint: vec4f, uvs: vec4f, tangent: vec4f) -> vec4f {
    let image = image_color(uvs) * tint;
    var point: SurfacePoint;
    point.position = in.position_u.xyz;
    point.toward_eye = -ray_to(point.position);
    point.face = unit(cross(dpdy(point.position) * 1e3, dpdx(point.position) * 1e3));
    // The back of a face is lit as if it were the front, and so is a face whose normals point inward.
    // A normal that lies in its face, as on a blade of grass, must not be turned by rounding alone.
    let side = select(1.0, -1.0, dot(in.normal_v.xyz, point.face) < -0.03);
    point.normal = unit(in.normal_v.xyz) * side;
    if FLAT {
        point.normal = select(point.normal, point.face, dot(point.normal, point.normal) < 0.5);
    }
    if SHADOW_CATCHER {
        return floor_shade(point, in.clip.xy, uvs.xy);
    }
    if NORMAL_MAP {
        point.normal = apply_normal_map(point.normal, point.position, uvs, tangent, side);
    }

    var roughness = material.roughness;
    var metallic = select(0.0, material.metallic, GLOSSY);
    var open = 1.0;
    var light = select(vec3f(0.0), material.emissive, EMISSIVE);
    if ROUGHNESS_MAP {
        roughness *= sample_image(roughness_image, roughness_sampler, mapped(material.mappings[3], uvs)).g;
    }
    if METAL_MAP {
        metallic *= sample_image(metal_image, metal_sampler, mapped(material.mappings[4], uvs)).b;
    }
    if OCCLUSION_MAP {
        let baked = sample_image(occlusion_image, occlusion_sampler, mapped(material.mappings[5], uvs)).r;
        open = mix(1.0, baked, material.occlusion_strength);
    }
    if EMISSIVE_MAP {
        light *= linear(sample_image(emissive_image, emissive_sampler, mapped(material.mappings[6], uvs))).rgb;
    }
    if GLOSSY {
        // A highlight narrower than a pixel would sparkle, so it widens (Kaplanyan 2016).
        let change = dot(dpdx(point.normal), dpdx(point.normal)) + dot(dpdy(point.normal), dpdy(point.normal));
        let alpha = roughness * roughness;
        roughness = clamp(sqrt(sqrt(alpha * alpha + min(0.15 * change, 0.1))), 0.06, 1.0);
    }
    if ALPHA_TEST && is_hole(image.a, uvs) || PARTLY_OPAQUE && (image.a > 0.98) == BLEND {
        discard;
    }

    let base = in.color.rgb * select(image.rgb, vec3f(1.0), DEBUG_VIEW == 1u);
    let alpha = select(1.0, in.color.a * select(1.0, image.a, TEXTURE_ALPHA), BLEND);
    if DEBUG_VIEW == 2u {
        return vec4f(pow(point.normal * 0.5 + 0.5, vec3f(2.2)), 1.0) * alpha;
    }
    if UNLIT {
        return vec4f(base, 1.0) * alpha;
    }
    point.diffuse = base * (1.0 - metallic);
    point.f0 = mix(vec3f(0.04), base, metallic);
    point.roughness = roughness;
    if HIGH_QUALITY && !BLEND && !PARTLY_OPAQUE {
        open = min(open, sample_ao(in.clip.xy, point.position));
    }
    light += ambient_light(point, open);
    // Written out, since drivers do not unroll a loop once it has been guarded against running forever.
    if SUNS > 0u { light += sun_on(point, 0u); }
    if SUNS > 1u { light += sun_on(point, 1u); }
    if SUNS > 2u { light += sun_on(point, 2u); }
    if SUNS > 3u { light += sun_on(point, 3u); }
    if PUNCTUAL_LIGHTS {
        light += all_punctual_lights(point, in.clip.xy);
    }
    return vec4f(tonemap(light, base), 1.0) * alpha;
}

@fragment
fn plain_fragment(in: Varyings) -> @location(0) vec4f {
    let uv = vec2f(in.position_u.w, in.normal_v.w);
    return shade(in, vec4f(1.0), vec4f(uv, uv), vec4f(0.0));
}

@fragment
fn extended_fragment(in: ExtendedVaryings) -> @location(0) vec4f {
    let uvs = vec4f(in.position_u.w, in.normal_v.w, in.second_uv);
    return shade(Varyings(in.clip, in.position_u, in.normal_v, in.color), in.tint, uvs, in.tangent);
}
