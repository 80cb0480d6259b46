//! glTF models, written here by hand.

use base64::Engine;
use serde_json::{Value, json};

use crate::common::*;

/// The corners of a square of 2 m that faces up once it is stood upright, in the order of a strip.
const CORNERS: [f32; 12] = [-1., 0., 1., 1., 0., 1., -1., 0., -1., 1., 0., -1.];

pub struct Model {
    pub json: Value,
    buffer: Vec<u8>,
}

impl Model {
    /// The square, with UVs and a white unlit material.
    fn square() -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"mode": 5, "material": 0, "attributes": {}}]}],
            "materials": [{"extensions": {"KHR_materials_unlit": {}}}],
            "accessors": [], "bufferViews": [], "images": [], "textures": [],
        });
        let mut model = Self { json, buffer: Vec::new() };
        model.attribute("POSITION", "VEC3", &CORNERS);
        model.attribute("TEXCOORD_0", "VEC2", &[0., 1., 1., 1., 0., 0., 1., 0.]);
        model
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn floats(&mut self, kind: &str, values: &[f32]) -> usize {
        let width = if kind == "MAT4" { 16 } else { kind[3..].parse().unwrap() };
        let view = self.view(bytemuck::cast_slice(values));
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": 5126, "type": kind, "count": values.len() / width}),
        )
    }

    fn attribute(&mut self, name: &str, kind: &str, values: &[f32]) {
        self.primitive()["attributes"][name] = self.floats(kind, values).into();
    }

    fn indices(&mut self, mode: u32, indices: &[u8]) {
        let view = self.view(indices);
        let accessor = self.push(
            "accessors",
            json!({"bufferView": view, "componentType": 5121, "type": "SCALAR", "count": indices.len()}),
        );
        (self.primitive()["mode"], self.primitive()["indices"]) = (mode.into(), accessor.into());
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn material(&mut self) -> &mut Value {
        &mut self.json["materials"][0]
    }

    /// Gives it a colour image, and returns where the material uses that.
    fn image(&mut self, png: &[u8]) -> &mut Value {
        let view = self.view(png);
        let image = self.push("images", json!({"bufferView": view, "mimeType": "image/png"}));
        self.material()["pbrMetallicRoughness"]["baseColorTexture"]["index"] =
            self.push("textures", json!({"source": image})).into();
        &mut self.material()["pbrMetallicRoughness"]["baseColorTexture"]
    }

    fn text(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": uri}]);
        serde_json::to_string_pretty(&json).unwrap()
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.text(None).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let length = |bytes: usize| (bytes as u32).to_le_bytes();
        let header = [*b"glTF", length(2), length(28 + text.len() + self.buffer.len()), length(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &length(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    /// Its area, and the upper corner of its bounds.
    fn measures(&self) -> (f64, Vec<f32>) {
        let report = Folder::new().write("m.glb", self.glb()).json(&["inspect", "m.glb"]);
        (report["models"][0]["area"].as_f64().unwrap(), numbers(&report["entities"][0]["bounds"]["max"]))
    }

    fn picture(&self) -> Picture {
        Folder::new().write("m.glb", self.glb()).top_view("m.glb")
    }

    fn sides(&self) -> [[u8; 4]; 2] {
        let picture = self.picture();
        [picture.at(-0.5, 0.0), picture.at(0.5, 0.0)]
    }

    /// Lifts its last corner by 5 m with a sparse accessor.
    fn sparse(mut self) -> Self {
        let (indices, values) = (self.view(&[3]), self.view(bytemuck::cast_slice(&[1f32, 5., -1.])));
        self.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
        self
    }

    /// Lifts it by half of a 4 m target.
    fn morphed(mut self) -> Self {
        self.primitive()["targets"] = json!([{"POSITION": self.floats("VEC3", &[0., 4., 0.].repeat(4))}]);
        self.json["meshes"][0]["weights"] = json!([0.5]);
        self
    }

    /// Lifts it by 3 m: its joint is at 4 m and was bound at 1 m. Its own node must count for nothing.
    fn skinned(mut self) -> Self {
        self.attribute("JOINTS_0", "VEC4", &[0.; 16]);
        self.attribute("WEIGHTS_0", "VEC4", &[1., 0., 0., 0.].repeat(4));
        let unbind = self.floats("MAT4", &[1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., -1., 0., 1.]);
        self.json["nodes"] = json!([{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {"translation": [0, 4, 0]}]);
        self.json["skins"] = json!([{"joints": [1], "inverseBindMatrices": unbind}]);
        self
    }
}

/// A model with as many features as fit in one.
pub fn everything() -> Model {
    let mut model = Model::square().sparse().morphed().skinned();
    model.indices(4, &[0, 1, 2, 2, 1, 3]);
    model.attribute("NORMAL", "VEC3", &[0., 1., 0.].repeat(4));
    model.attribute("COLOR_0", "VEC3", &[1.; 12]);
    model.image(&png(RED))["extensions"] = json!({"KHR_texture_transform": {"rotation": 1, "texCoord": 0}});
    model.material()["normalTexture"] = json!({"index": 0, "scale": 1});
    (model.json["samplers"], model.json["textures"][0]["sampler"]) =
        (json!([{"wrapS": 33071, "magFilter": 9728}]), 0.into());
    model.json["nodes"][1]["children"] = json!([model.push("nodes", json!({"mesh": 0}))]);
    model
}

#[test]
fn data_may_be_binary_embedded_or_beside_it() {
    let mut model = Model::square();
    model.image(&png(BLUE));
    let folder = Folder::new();
    let embedded =
        format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&model.buffer));
    folder.write("a.glb", model.glb()).write("b.gltf", format!("\u{feff}{}", model.text(Some(&embedded))));
    model.json["images"][0] = json!({"uri": "my%20skin.png"});
    folder
        .write("c.gltf", model.text(Some("my%20data.bin")))
        .write("my data.bin", &model.buffer)
        .write("My Skin.png", png(BLUE));
    for name in ["a.glb", "b.gltf", "c.gltf"] {
        assert_eq!(folder.top_view(name).at(0.0, 0.0), BLUE, "{name}");
    }

    let mut scene = folder.load("c.gltf");
    model.buffer[..4].copy_from_slice(&(-7f32).to_le_bytes());
    folder.write("my data.bin", &model.buffer);
    scene.reload().unwrap();
    assert_eq!(scene.bounds(scene.entities()[0]).unwrap().min.x, -7.0);
    std::fs::remove_file(folder.path("my data.bin")).unwrap();
    folder.assert_problem("c.gltf", &["c.gltf:", "error: cannot find the file `my data.bin`"]);
}

#[test]
fn nodes_place_one_shared_mesh_several_times() {
    let mut model = Model::square();
    model.json["nodes"] = json!([{"mesh": 0, "translation": [10, 0, 0], "children": [1]}, {"mesh": 0, "scale": [-2, 1, 1], "translation": [0, 3, 0]}, {"mesh": 0}]);
    assert_eq!(model.measures(), (12.0, vec![12.0, 1.0, 3.0]));
    let mut scene =
        Folder::new().write("m.glb", model.glb()).scene(r#"(background: "black", entities: [(model: "m.glb")])"#);
    scene.render(8, 8).unwrap();
    assert_eq!(scene.work().gpu_copies, 1);
}

#[test]
fn accessors_may_be_sparse_interleaved_or_quantised() {
    assert_eq!(Model::square().sparse().measures().1, [1.0, 1.0, 5.0]);

    let mut model = Model::square();
    let shorts: Vec<i16> = CORNERS
        .chunks(3)
        .flat_map(|corner| [99., corner[0], corner[1], corner[2]].map(|part| (part * 32767.) as i16))
        .collect();
    let view = model.view(bytemuck::cast_slice(&shorts));
    model.json["bufferViews"][view]["byteStride"] = 8.into();
    model.json["accessors"][0] = json!({"bufferView": view, "byteOffset": 2, "componentType": 5122, "normalized": true, "type": "VEC3", "count": 4});
    model.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    assert_eq!(model.measures(), (4.0, vec![1.0, 1.0, 0.0]));
}

#[test]
fn skins_and_morphs_show_their_default_pose() {
    assert_eq!(Model::square().morphed().measures().1, [1.0, 1.0, 2.0]);
    assert_eq!(Model::square().skinned().measures().1, [1.0, 1.0, 3.0]);
    assert!(everything().measures().0 > 4.0);
}

#[test]
fn every_primitive_mode_draws() {
    // Whether a corner, the near side, the right side, the left side and the middle are drawn.
    let cases: [(u32, &[u8], [bool; 5]); 6] = [
        (0, &[0, 1, 3, 2], [true, false, false, false, false]),
        (1, &[0, 1, 3, 2], [true, true, false, false, false]),
        (2, &[0, 1, 3, 2], [true, true, true, true, false]),
        (3, &[0, 1, 3, 2], [true, true, true, false, false]),
        (4, &[0, 1, 2, 2, 1, 3], [true; 5]),
        (6, &[0, 1, 3, 2], [true; 5]),
    ];
    for (mode, indices, expected) in cases {
        let mut model = Model::square();
        model.indices(mode, indices);
        model.json["nodes"][0]["scale"] = json!([0.51, 1, 0.51]);
        let picture = model.picture();
        let drawn = [(0.51, -0.51), (0.0, -0.51), (0.51, 0.0), (-0.51, 0.0), (0.1, 0.2)]
            .map(|(x, y)| picture.light(x, y) > 0.1);
        assert_eq!(drawn, expected, "mode {mode}");
    }
}

#[test]
fn colours_uv_sets_transforms_and_samplers() {
    let mut colored = Model::square();
    colored.attribute("COLOR_0", "VEC3", &[0., 1., 0.].repeat(4));
    assert_eq!(colored.sides(), [GREEN; 2]);

    let with = |change: &dyn Fn(&mut Value), sampler: Value| {
        let mut model = Model::square();
        model.attribute("TEXCOORD_1", "VEC2", &[1., 0., 0., 0., 1., 1., 0., 1.]);
        change(model.image(&halves(RED, BLUE)));
        (model.json["samplers"], model.json["textures"][0]["sampler"]) = (json!([sampler]), 0.into());
        model.sides()
    };
    let shifted = |used: &mut Value| used["extensions"] = json!({"KHR_texture_transform": {"offset": [0.5, 0]}});
    assert_eq!(with(&|_| (), json!({})), [RED, BLUE]);
    assert_eq!(with(&|used| used["texCoord"] = 1.into(), json!({})), [BLUE, RED]);
    assert_eq!(with(&shifted, json!({})), [BLUE, RED]);
    assert_eq!(with(&shifted, json!({"wrapS": 33071})), [BLUE, BLUE]);
}

#[test]
fn alpha_modes_and_sides() {
    let with = |fields: Value| {
        let mut model = Model::square();
        model.image(&halves([255, 255, 255, 64], [255, 255, 255, 160]));
        model.material().as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        model.sides().map(|color| color[0])
    };
    assert_eq!(with(json!({})), [255, 255]);
    assert_eq!(with(json!({"alphaMode": "MASK"})), [0, 255]);
    assert_eq!(with(json!({"alphaMode": "MASK", "alphaCutoff": 0.7})), [0, 0]);
    let blended = with(json!({"alphaMode": "BLEND"}));
    assert!(blended[0].abs_diff(137) <= 2 && blended[1].abs_diff(207) <= 2, "{blended:?}");

    let mut turned = Model::square();
    turned.json["nodes"][0]["rotation"] = json!([1, 0, 0, 0]);
    assert_eq!(turned.sides()[0], BLACK);
    turned.material()["doubleSided"] = true.into();
    assert_eq!(turned.sides()[0], WHITE);
}

#[test]
fn the_alpha_mode_alone_says_what_an_image_s_alpha_means() {
    let mut clear = Model::square();
    clear.image(&png([255, 255, 255, 0]));
    for (mode, expected) in [("BLEND", BLACK), ("MASK", BLACK), ("OPAQUE", WHITE)] {
        clear.material()["alphaMode"] = mode.into();
        assert_eq!(clear.sides()[0], expected, "{mode}");
    }
    let mut striped = Model::square();
    striped.image(&png_of(1024, 1024, |x, _| if x % 2 == 0 { RED } else { [0, 0, 255, 0] }));
    striped.picture().assert_color((0.0, 0.0), [188, 0, 188, 255]);
}

#[test]
fn a_blended_mesh_shows_its_near_side_over_its_far_one() {
    // The near square comes first and shows the left of the image. The far one faces either way.
    let near = CORNERS.map(|part| if part == 0.0 { 1.0 } else { part });
    for (alpha, far, expected) in
        [(255, [4, 6, 5, 6, 7, 5], 1.0), (255, [4, 5, 6, 6, 5, 7], 1.0), (204, [4, 5, 6, 6, 5, 7], 0.8)]
    {
        let mut model = Model::square();
        model.attribute("POSITION", "VEC3", &[near, CORNERS].concat());
        model.attribute("TEXCOORD_0", "VEC2", &[[0.25; 8], [0.75; 8]].concat());
        model.indices(4, &[[0, 1, 2, 2, 1, 3], far].concat());
        model.image(&png_of(64, 64, |x, y| {
            if y == 0 {
                [0; 4]
            } else if x < 32 {
                [0, 255, 0, alpha]
            } else {
                [255, 0, 0, alpha]
            }
        }));
        (model.material()["alphaMode"], model.material()["doubleSided"]) = ("BLEND".into(), true.into());
        model.picture().assert_light((0.3, 0.1), expected, 0.01);
    }
}

#[test]
fn a_normal_map_is_never_taken_for_heights() {
    let lit_by = |png: &[u8]| {
        let mut model = Model::square();
        model.image(png);
        *model.material() = json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "normalTexture": {"index": 0}});
        let entities = r#"(light: Sun(direction: (-1, 0, -0.3))), (light: Ambient(intensity: 0)), (model: "m.glb")"#;
        let text = format!("({FROM_ABOVE} entities: [{entities}])");
        Picture::of(&mut Folder::new().write("m.glb", model.glb()).scene(&text)).light(0.5, 0.0)
    };
    const TILTED: [u8; 4] = [218, 128, 218, 255];
    assert!(lit_by(&png(TILTED)) > 0.8);
    assert!(lit_by(&halves(BLACK, TILTED)) > 0.8 && lit_by(&halves(RED, TILTED)) > 0.8);
}

#[test]
fn occlusion_and_emission_maps_apply() {
    let mut model = Model::square();
    model.image(&halves(BLACK, WHITE));
    *model.material() = json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "occlusionTexture": {"index": 0}});
    assert_eq!(model.sides().map(|color| color[1] > 240), [false, true]);
    *model.material() = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}, "emissiveTexture": {"index": 0}, "emissiveFactor": [0, 0.1, 0],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 5}},
    });
    let picture = model.picture();
    picture.assert_light((-0.5, 0.0), 0.0, 0.01);
    picture.assert_light((0.5, 0.0), 0.5, 0.01);
}

#[test]
fn what_cannot_be_read_is_named() {
    let refused = |change: &dyn Fn(&mut Value), parts: &[&str]| {
        let mut model = Model::square();
        change(&mut model.json);
        Folder::new().write("m.glb", model.glb()).assert_problem("m.glb", parts);
    };
    refused(&|json| json["extensionsRequired"] = json!(["EXT_texture_avif"]), &["`EXT_texture_avif`", "PNG or JPEG"]);
    refused(&|json| json["accessors"][0]["type"] = 3.into(), &["accessors[0]"]);
    refused(&|json| json["asset"]["version"] = "1.0".into(), &["glTF 1.0"]);
    refused(&|json| json["nodes"][0]["children"] = json!([0]), &["cycle"]);
    refused(&|json| json["accessors"][0]["count"] = 4_000_000_000u32.into(), &["runs past"]);
    Folder::new()
        .write("m.gltf", "{\n\"asset\": {\"version\": \"2.0\"},\n\"nodes\": [,]}")
        .assert_problem("m.gltf", &["m.gltf:3: error"]);
}

#[test]
fn a_flaw_in_what_is_not_drawn_refuses_nothing() {
    let flaws = [
        ("scenes", json!({"name": "empty"})),
        ("scenes", json!({"nodes": [99]})),
        ("nodes", json!({"mesh": 99, "children": [1, 99]})),
        ("meshes", json!({"primitives": [{"attributes": {"POSITION": 99}}]})),
        ("materials", json!({"alphaMode": 3})),
        ("textures", json!({"source": 99})),
        ("images", json!({"uri": 3})),
        ("accessors", json!({"count": "many"})),
        ("bufferViews", json!({"buffer": 99})),
    ];
    for (list, item) in flaws {
        let mut model = Model::square();
        model.push(list, item);
        model.json["animations"] = json!([{"samplers": 3}]);
        assert_eq!(Folder::new().write("m.glb", model.glb()).problems("m.glb"), [""; 0], "{list}");
    }
    let mut model = Model::square();
    model.json["scenes"] = json!([{}, {"nodes": [0]}]);
    assert_eq!(model.measures().0, 4.0);

    model.image(&png(RED));
    model.json["textures"][0]["source"] = 99.into();
    Folder::new().write("m.glb", model.glb()).assert_problem("m.glb", &["warning", "without texture 0"]);
    assert_eq!(model.sides(), [WHITE; 2]);
}

#[test]
fn each_gpu_instance_is_drawn() {
    let mut model = Model::square();
    let translations = model.floats("VEC3", &[0., 0., 0., 5., 0., 0.]);
    let rotations = model.floats("VEC4", &[0., 0., 0., 1., 0., 0., 1., 0.]);
    let scales = model.floats("VEC3", &[1., 1., 1., 2., 1., 3.]);
    model.json["nodes"][0] = json!({"mesh": 0, "scale": [2, 2, 2], "extensions": {"EXT_mesh_gpu_instancing":
        {"attributes": {"TRANSLATION": translations, "ROTATION": rotations, "SCALE": scales}}}});
    assert_eq!(model.measures(), (16.0 + 96.0, vec![14.0, 6.0, 0.0]));
}

#[test]
fn any_two_uv_sets_are_read_and_a_third_is_reported() {
    let mut model = Model::square();
    model.attribute("TEXCOORD_1", "VEC2", &[0.25; 8]);
    model.attribute("TEXCOORD_2", "VEC2", &[1., 0., 0., 0., 1., 1., 0., 1.]);
    model.image(&halves(RED, BLUE))["texCoord"] = 2.into();
    assert_eq!(model.sides(), [BLUE, RED]);
    model.material()["emissiveTexture"] = json!({"index": 0, "texCoord": 1});
    assert_eq!(model.sides(), [BLUE, RED]);
    model.material()["occlusionTexture"] = json!({"index": 0});
    Folder::new().write("m.glb", model.glb()).assert_problem("m.glb", &["warning", "UV set 0", "only two"]);
}

/// The square with an image of two halves, and every buffer view of numbers compressed with meshopt.
pub fn meshopt_square() -> Model {
    let mut model = Model::square();
    // Each position is a whole number times two to the power of 0.
    let positions: Vec<u32> = CORNERS.iter().map(|&part| part as i32 as u32 & 0xff_ffff).collect();
    let uvs = model.buffer[48..80].to_vec();
    model.indices(4, &[0; 12]);
    (model.json["accessors"][2]["componentType"], model.json["accessors"][2]["count"]) = (5123.into(), 6.into());
    model.buffer.fill(0);
    let mut stream = vec![0; 4096];
    let mut compress = |view: usize, stream: &[u8], mut fields: Value| {
        let stored = model.view(stream);
        fields.as_object_mut().unwrap().extend(model.json["bufferViews"][stored].as_object().unwrap().clone());
        model.json["bufferViews"][view]["extensions"] = json!({"EXT_meshopt_compression": fields});
    };
    let length = optimesh::vertexcodec::encode_vertex_buffer(&mut stream, bytemuck::cast_slice(&positions), 4, 12);
    compress(
        0,
        &stream[..length],
        json!({"mode": "ATTRIBUTES", "filter": "EXPONENTIAL", "byteStride": 12, "count": 4}),
    );
    let length = optimesh::vertexcodec::encode_vertex_buffer(&mut stream, &uvs, 4, 8);
    compress(1, &stream[..length], json!({"mode": "ATTRIBUTES", "byteStride": 8, "count": 4}));
    let length = optimesh::indexcodec::encode_index_buffer(&mut stream, &[0, 1, 2, 2, 1, 3]);
    compress(2, &stream[..length], json!({"mode": "TRIANGLES", "byteStride": 2, "count": 6}));
    model.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    model.image(&halves(RED, BLUE));
    model
}

/// The same, compressed with Draco.
pub fn draco_square() -> Model {
    use draco_core::{DataType, GeometryAttributeType, PointAttribute};
    let mut model = Model::square();
    let mut mesh = draco_core::Mesh::new();
    for (kind, width, bytes) in
        [(GeometryAttributeType::Position, 3, 0..48), (GeometryAttributeType::TexCoord, 2, 48..80)]
    {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, width, DataType::Float32, false, 4);
        attribute.buffer_mut().write(0, &model.buffer[bytes]);
        mesh.add_attribute(attribute);
    }
    mesh.set_num_faces(2);
    mesh.set_faces_from_flat_indices(&[0, 1, 2, 2, 1, 3]);
    let (mut encoder, mut stream) = (draco_core::MeshEncoder::new(), draco_core::EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&draco_core::EncoderOptions::new(), &mut stream).unwrap();
    model.buffer.fill(0);
    let view = model.view(stream.data());
    model.primitive()["extensions"] =
        json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}});
    model.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    model.image(&halves(RED, BLUE));
    model
}

#[test]
fn meshes_may_be_compressed_with_draco_or_meshopt() {
    for model in [draco_square(), meshopt_square()] {
        assert_eq!((model.measures(), model.sides()), ((4.0, vec![1.0, 1.0, 0.0]), [RED, BLUE]));
    }
}
