// glTF's metal-roughness model. Light is in units where a white matt surface that faces an
// intensity of 1 comes out at 1, so every term here is π times its usual form.

struct SurfacePoint {
    position: vec3f,
    normal: vec3f,
    // The normal of the triangle itself, on the side that is seen.
    face: vec3f,
    toward_eye: vec3f,
    diffuse: vec3f,
    // Reflectance when seen straight on.
    f0: vec3f,
    roughness: f32,
}

// What a point sends to the eye of a light of intensity 1: Lambert, plus GGX (Walter 2007) with
// Hammon's (2017) form of the height-correlated Smith term, and Schlick's Fresnel.
fn brdf(point: SurfacePoint, toward_light: vec3f) -> vec3f {
    let half = normalize(toward_light + point.toward_eye);
    let n_l = saturate(dot(point.normal, toward_light));
    let n_v = max(dot(point.normal, point.toward_eye), 1e-3);
    let n_h = saturate(dot(point.normal, half));
    let alpha = point.roughness * point.roughness;
    let lobe = alpha / (n_h * n_h * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / mix(2.0 * n_l * n_v, n_l + n_v, alpha);
    let grazing = 1.0 - saturate(dot(toward_light, half));
    let squared = grazing * grazing;
    let fresnel = mix(point.f0, vec3f(1.0), squared * squared * grazing);
    // A rough non-metal's highlight is worth about 2%, which the diffuse term gives up.
    return (point.diffuse * 0.98 + fresnel * (lobe * lobe * visibility)) * n_l;
}

// The share of even light that the specular lobe reflects: Karis's (2014) fit of the split sum,
// with the energy of repeated bounces put back (Fdez-Agüera 2019).
fn specular_albedo(point: SurfacePoint) -> vec3f {
    let n_v = saturate(dot(point.normal, point.toward_eye));
    let r = point.roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let a = min(r.x * r.x, exp2(-9.28 * n_v)) * r.x + r.y;
    let terms = vec2f(-1.04, 1.04) * a + r.zw;
    return saturate((point.f0 * terms.x + terms.y) * (1.0 + point.f0 * (1.0 / (terms.x + terms.y) - 1.0)));
}
