// Light from all around, and how much of it reaches a pixel.

@group(0) @binding(2) var reflections: texture_2d<f32>;
@group(0) @binding(3) var sky: texture_2d<f32>;
@group(0) @binding(4) var panorama_sampler: sampler;
// Openness, and the log2 of the depth that it is for.
@group(0) @binding(5) var occlusion: texture_2d<f32>;

fn panorama_uv(direction: vec3f) -> vec2f {
    let longitude = atan2(direction.y, direction.x + 1e-12);
    return vec2f(0.5 - longitude / (2.0 * PI), acos(clamp(direction.z, -1.0, 1.0)) / PI);
}

fn irradiance(terms: array<vec4f, 9>, n: vec3f) -> vec3f {
    let plain = terms[0] + terms[1] * n.x + terms[2] * n.y + terms[3] * n.z;
    let mixed = terms[4] * (n.x * n.y) + terms[5] * (n.y * n.z) + terms[6] * (n.z * n.x);
    let squared = terms[7] * (n.x * n.x - n.y * n.y) + terms[8] * (3.0 * n.z * n.z - 1.0);
    return max((plain + mixed + squared).rgb, vec3f(0.0));
}

// At an edge, a pixel's own entry may be for the surface behind, so the best match around it is used.
fn sample_ao(pixel: vec2f, position: vec3f) -> f32 {
    let depth = log2(dot(position, frame.forward));
    let center = vec2i(pixel / frame.occlusion_step);
    let last = vec2i(textureDimensions(occlusion)) - 1;
    var best = vec2f(1.0, 1e9);
    var steps = array(vec2i(0, 0), vec2i(1, 0), vec2i(-1, 0), vec2i(0, 1), vec2i(0, -1));
    for (var i = 0; i < 5 && best.y > 0.02; i++) {
        let entry = textureLoad(occlusion, clamp(center + steps[i], vec2i(0), last), 0).rg;
        if abs(entry.y - depth) < best.y {
            best = vec2f(entry.x, abs(entry.y - depth));
        }
    }
    return best.x;
}

fn ambient_light(point: SurfacePoint, open: f32) -> vec3f {
    let even = select(vec3f(0.0), frame.ambient, AMBIENT);
    var diffuse = even;
    if ENVIRONMENT == 1u {
        diffuse += irradiance(STUDIO, point.normal);
    } else if ENVIRONMENT == 2u {
        diffuse += irradiance(frame.irradiance, point.normal);
    }
    // A rough lobe is so wide that it sees what the diffuse term sees.
    var mirrored = diffuse;
    if GLOSSY && ENVIRONMENT != 0u {
        let alpha = point.roughness * point.roughness;
        let ray = normalize(mix(reflect(-point.toward_eye, point.normal), point.normal, alpha * alpha));
        let level = point.roughness * f32(REFLECTION_LEVELS - 1);
        mirrored = textureSampleLevel(reflections, panorama_sampler, panorama_uv(ray), level).rgb + even;
    }
    let specular = specular_albedo(point);
    let light = point.diffuse * (1.0 - specular) * diffuse + specular * mirrored;
    if !HIGH_QUALITY && !OCCLUSION_MAP {
        return light;
    }
    // What blocks the sky is lit too, and bounces some back: more, the paler it is.
    let albedo = min(point.diffuse + point.f0 * 0.5, vec3f(1.0)) * 0.5;
    return light * (open / (1.0 - albedo * (1.0 - open)));
}
