// Where surfaces are, with no shading: for shadow maps, ambient occlusion, picking and outlines.

struct Masked {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    // That of the instance, and that of the vertex.
    @location(1) alphas: vec2f,
}

fn clip_of(vertex: Vertex, instance: Instance) -> vec4f {
    return view.clip_from_relative * vec4f(transform_point(instance, vertex.position), 1.0);
}

@vertex
fn solid_vertex(vertex: Vertex, instance: Instance) -> @builtin(position) vec4f {
    return clip_of(vertex, instance);
}

@vertex
fn plain_vertex(vertex: Vertex, instance: Instance) -> Masked {
    return Masked(clip_of(vertex, instance), vec4f(vertex.uv, vertex.uv), vec2f(instance.color.a, 1.0));
}

@vertex
fn extended_vertex(vertex: Vertex, instance: Instance, extra: ExtraAttributes) -> Masked {
    return Masked(clip_of(vertex, instance), vec4f(vertex.uv, extra.second_uv), vec2f(instance.color.a, extra.color.a));
}

@fragment
fn fragment(in: Masked) {
    let alpha = image_color(in.uvs).a * in.alphas.y;
    var hole = ALPHA_TEST && is_hole(alpha, in.uvs);
    if BLEND {
        // A see-through surface fills its share of the texels, which filtering blurs to a paler shadow.
        let texel = vec2u(in.clip.xy) & vec2u(1u);
        let threshold = (f32((texel.x ^ texel.y) * 2u + texel.y) + 0.5) / 4.0;
        hole = hole || in.alphas.x * select(1.0, alpha, TEXTURE_ALPHA) < threshold;
    }
    if hole {
        discard;
    }
}

override CHANGED: bool = false;

fn keep_unless_hole(in: Masked) {
    if ALPHA_TEST && is_hole(image_color(in.uvs).a * in.alphas.y, in.uvs) {
        discard;
    }
}

@fragment
fn pick(in: Masked) -> @location(0) u32 {
    keep_unless_hole(in);
    return bitcast<u32>(in.clip.z);
}

@fragment
fn mask(in: Masked) -> @location(0) vec4f {
    keep_unless_hole(in);
    return vec4f(f32(!CHANGED), f32(CHANGED), 0.0, 0.0);
}
