// Lines over the finished scene, already in clip space.

struct LineVertex {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn vertex(@location(0) clip: vec4f, @location(1) color: vec4f) -> LineVertex {
    return LineVertex(clip, color);
}

@fragment
fn fragment(in: LineVertex) -> @location(0) vec4f {
    return in.color;
}
