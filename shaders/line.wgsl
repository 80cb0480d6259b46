// Edges, lines and points, in their exact colour.

// The edges are drawn over their own faces.
override OVER_FACES: bool = false;
// Each point comes as a square, whose UVs are its corners.
override POINTS: bool = false;
// A line is one pixel wide. For a large picture it is drawn again, a pixel to the right and a pixel up.
override SHIFT_X: bool = false;
override SHIFT_Y: bool = false;

struct Stroke {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
}

fn stroke(vertex: Vertex, instance: Instance, color: vec4f) -> Stroke {
    var position = transform_point(instance, vertex.position);
    // Two pixels' width nearer the eye, so that a line wins over the face that it lies in.
    let pixel = -frame.window.w / frame.size.y * spread(dot(position, frame.forward));
    position -= ray_to(position) * (2.0 * pixel);
    var clip = view.clip_from_relative * vec4f(position, 1.0);
    clip += vec4f(vec2f(f32(SHIFT_X), f32(SHIFT_Y)) * 2.0 / frame.size * clip.w, 0.0, 0.0);
    if POINTS {
        clip += vec4f(vertex.uv * max(3.0, frame.full_height / 200.0) / frame.size * clip.w, 0.0, 0.0);
    }
    if OVER_FACES {
        let is_dark = dot(color.rgb, vec3f(0.2126, 0.7152, 0.0722)) < 0.05;
        return Stroke(clip, vec4f(vec3f(select(0.01, 0.8, is_dark)), 1.0));
    }
    return Stroke(clip, vec4f(color.rgb, 1.0) * color.a);
}

@vertex
fn plain_vertex(vertex: Vertex, instance: Instance) -> Stroke {
    let takes_ink = instance.tags.y == 1u && !OVER_FACES;
    return stroke(vertex, instance, select(instance.color, vec4f(frame.ink, instance.color.a), takes_ink));
}

@vertex
fn extended_vertex(vertex: Vertex, instance: Instance, extra: ExtraAttributes) -> Stroke {
    return stroke(vertex, instance, instance.color * extra.color);
}

@fragment
fn fragment(in: Stroke) -> @location(0) vec4f {
    return in.color;
}
