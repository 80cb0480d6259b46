// The panorama, behind everything.

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return fullscreen_triangle(index);
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    // Without perspective every ray would be the same, so the sky gets a lens of its own.
    let height = -frame.window.w / frame.size.y * frame.full_height;
    let at = across_window(pixel.xy) * select(0.8 / height, 1.0, PERSPECTIVE);
    let ray = normalize(frame.forward + frame.right * at.x + frame.up * at.y);
    // The UVs jump at the panorama's seam, so the level comes from the ray instead.
    let level = log2(length(dpdy(ray)) / PI * f32(textureDimensions(sky).y));
    // A sky is no surface, and is judged as a middle grey one would be.
    return vec4f(tonemap(textureSampleLevel(sky, panorama_sampler, panorama_uv(ray), level).rgb, vec3f(0.5)), 1.0);
}
