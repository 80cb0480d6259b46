//! Image formats, sizes and mipmaps.

use diorama::image::{self, DynamicImage, ImageFormat};

use crate::common::*;

/// An image on an unlit square that fills the picture.
fn shown(folder: &Folder, name: &str) -> Picture {
    Picture::of(&mut folder.scene(&format!(
        r#"({FROM_ABOVE} entities: [(model: "plane", scale: 2, material: (unlit: true, texture: "{name}"))])"#
    )))
}

#[test]
fn every_format_shows_upright_whatever_its_name() {
    let source =
        image::load_from_memory(&png_of(37, 23, |_, y| if y < 11 { WHITE } else { [128, 128, 128, 255] })).unwrap();
    let mut linear = source.to_rgb32f();
    linear.iter_mut().for_each(|part| *part = if *part < 0.9 { 0.216 } else { 1.0 });
    let (rgb, linear) = (DynamicImage::from(source.to_rgb8()), DynamicImage::from(linear));
    let cases = [
        (source.to_luma8().into(), ImageFormat::Png),
        (source.to_rgba16().into(), ImageFormat::Png),
        (rgb.clone(), ImageFormat::Jpeg),
        (rgb.clone(), ImageFormat::Tga),
        (rgb.clone(), ImageFormat::Bmp),
        (rgb.clone(), ImageFormat::Tiff),
        (rgb, ImageFormat::WebP),
        (source, ImageFormat::Gif),
        (linear.clone(), ImageFormat::Hdr),
        (linear, ImageFormat::OpenExr),
    ];
    let folder = Folder::new();
    for (image, format) in cases {
        DynamicImage::save_with_format(&image, folder.path("t.jpg"), format).unwrap();
        let picture = shown(&folder, "t.jpg");
        picture.assert_color((0.0, 0.5), WHITE);
        picture.assert_color((0.0, -0.5), [128, 128, 128, 255]);
    }
}

#[test]
fn a_png_with_a_palette_shows_its_colours() {
    // One red pixel and one blue. `image` cannot write a palette.
    let coded = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAMAAADD/I+4AAAABlBMVEX/AAAAAP9sof2OAAAAC0lEQVQI12NgYAQAAAQAAicCke4AAAAASUVORK5CYII=";
    let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, coded).unwrap();
    let picture = shown(Folder::new().write("t.png", bytes), "t.png");
    let [left, right] = [-0.5, 0.5].map(|x| picture.at(x, 0.0));
    assert!(left[0] > 200 && left[2] < left[0] && right[2] > 200 && right[0] < right[2], "{left:?}, {right:?}");
}

#[test]
fn mipmaps_average_in_linear_light() {
    for side in [1024, 999] {
        let folder = Folder::new();
        folder.write("t.png", png_of(side, side, |x, y| if (x + y) % 2 == 0 { WHITE } else { BLACK }));
        shown(&folder, "t.png").assert_light((0.1, 0.1), 0.5, 0.02);
    }
}

#[test]
fn an_image_too_wide_for_the_adapter_is_scaled_down() {
    let folder = Folder::new();
    let picture = shown(folder.write("t.png", png_of(40_000, 2, |x, _| if x < 20_000 { RED } else { BLUE })), "t.png");
    assert_eq!([picture.at(-0.5, 0.0), picture.at(0.5, 0.0)], [RED, BLUE]);
}

#[test]
fn a_bad_image_is_an_error_where_the_scene_names_it() {
    // A TGA header that claims 60,000 pixels on a side.
    let huge = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x60, 0xea, 0x60, 0xea, 24, 0];
    let cases: [(&[u8], &str); 4] = [
        (&png(RED)[..50], "damaged or incomplete"),
        (b"<html>", "an HTML page"),
        (b"DDS |\0\0\0", "format DDS"),
        (&huge, "60000 × 60000"),
    ];
    for (bytes, expected) in cases {
        let folder = Folder::new();
        folder.write("t.png", bytes).write("s.ron", "(entities: [\n(model: \"cube\", texture: \"t.png\")])");
        folder.assert_problem("s.ron", &["s.ron:2: error: cannot load `t.png`", expected]);
    }
}

/// A TIFF of one strip, from its tags other than those of the strip.
fn tiff_of(tags: &[(u16, &[u16])], strip: &[u8]) -> Vec<u8> {
    let (offset, length) = ([8], [strip.len() as u16]);
    let mut tags = [tags, &[(273, &offset), (279, &length)]].concat();
    tags.sort();
    let (mut body, mut directory) = (strip.to_vec(), (tags.len() as u16).to_le_bytes().to_vec());
    for (tag, values) in tags {
        let mut value: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        if value.len() > 4 {
            let start = 8 + body.len() as u32;
            body.append(&mut value);
            value.extend(start.to_le_bytes());
        }
        value.resize(4, 0);
        directory.extend([&tag.to_le_bytes()[..], &[3, 0], &(values.len() as u32).to_le_bytes(), &value].concat());
    }
    [b"II*\0", &(8 + body.len() as u32).to_le_bytes()[..], &body, &directory, &[0; 4]].concat()
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn red_and_blue() -> image::RgbImage {
    image::load_from_memory(&halves(RED, BLUE)).unwrap().into_rgb8()
}

#[test]
fn tiffs_may_have_floats_palettes_alpha_or_jpeg() {
    const GREY: [u8; 4] = [128, 128, 128, 255];
    let row = |bits: &'static [u16], photometric: &'static [u16]| {
        vec![
            (256, &[4u16][..]),
            (257, &[1]),
            (258, bits),
            (262, photometric),
            (277, if bits.len() == 2 { &[2] } else { &[1] }),
        ]
    };
    let mut palette = [0; 48];
    (palette[1], palette[32 + 9]) = (u16::MAX, u16::MAX);
    let jpeg: [(u16, &[u16]); 6] = [(256, &[64]), (257, &[64]), (258, &[8; 3]), (259, &[7]), (262, &[6]), (277, &[3])];
    let cases = [
        (
            tiff_of(
                &[row(&[32], &[1]), vec![(339, &[3])]].concat(),
                bytemuck::cast_slice(&[0.216f32, 0.216, 1.0, 1.0]),
            ),
            [GREY, WHITE],
        ),
        (tiff_of(&[row(&[4], &[3]), vec![(320, &palette)]].concat(), &[0x11, 0x99]), [RED, BLUE]),
        (
            tiff_of(&[row(&[8, 8], &[1]), vec![(338, &[2])]].concat(), &[128, 255, 128, 255, 255, 0, 255, 0]),
            [GREY, BLACK],
        ),
        (tiff_of(&jpeg, &encoded(red_and_blue(), ImageFormat::Jpeg)), [RED, BLUE]),
    ];
    let folder = Folder::new();
    for (bytes, [left, right]) in cases {
        let picture = shown(folder.write("t.tif", bytes), "t.tif");
        picture.assert_color((-0.5, 0.0), left);
        picture.assert_color((0.5, 0.0), right);
    }
    folder.write("t.tif", tiff_of(&[row(&[16], &[1]), vec![(339, &[2])]].concat(), &[0; 8]));
    folder.assert_problem("scene.ron", &["kind of TIFF", "signed whole numbers", "save it as PNG"]);
}

#[test]
fn an_exr_may_have_one_channel_and_an_hdr_any_signature() {
    use exr::prelude::*;
    let folder = Folder::new();
    let channels = SpecificChannels::build().with_channel("Y").with_pixel_fn(|_| (0.25f32,));
    Image::from_channels((8, 8), channels).write().to_file(folder.path("t.exr")).unwrap();
    shown(&folder, "t.exr").assert_light((0.0, 0.0), 0.25, 0.01);

    let hdr = encoded(image::Rgb32FImage::from_pixel(8, 4, image::Rgb([0.5; 3])), ImageFormat::Hdr);
    folder.write("t.hdr", [b"#?RGBE", hdr.strip_prefix(b"#?RADIANCE").unwrap()].concat());
    shown(&folder, "t.hdr").assert_light((0.0, 0.0), 0.5, 0.01);
}

#[test]
fn a_ktx2_image_is_transcoded() {
    // One UASTC block of one colour: five bits for that mode, and then red, green, blue and alpha.
    let block = (0x17 | u128::from(u32::from_le_bytes([255, 128, 0, 255])) << 5).to_le_bytes();
    let header = [0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0];
    let level = [148, 0, 16, 0, 16, 0];
    let format = [44, 0, 2 | 40 << 16, 166 | 1 << 8 | 2 << 16, 3 | 3 << 8, 16, 0, 127 << 16, 0, 0, u32::MAX];
    let words: Vec<u8> = [&header[..], &level, &format].concat().into_iter().flat_map(u32::to_le_bytes).collect();
    let folder = Folder::new();
    folder.write("t.ktx2", [&b"\xabKTX 20\xbb\r\n\x1a\n"[..], &words, &block].concat());
    assert_eq!(shown(&folder, "t.ktx2").at(0.0, 0.0), [255, 128, 0, 255]);
}

/// An image on a model that names it.
fn shown_by_a_model(folder: &Folder, statements: &str) -> Picture {
    folder
        .write("m.obj", format!("mtllib m.mtl\nusemtl m\n{SQUARE}"))
        .write("m.mtl", format!("newmtl m\n{statements}"));
    folder.top_view("m.obj")
}

#[test]
fn a_scene_s_photo_follows_its_exif_turn_and_its_profile_and_a_model_s_does_not() {
    use image::ImageEncoder;
    let tagged = |pixels: &image::RgbImage, tag: &dyn Fn(&mut image::codecs::png::PngEncoder<&mut Vec<u8>>)| {
        let mut bytes = Vec::new();
        let mut encoder = image::codecs::png::PngEncoder::new(&mut bytes);
        tag(&mut encoder);
        pixels.write_with_encoder(encoder).unwrap();
        bytes
    };
    let folder = Folder::new();
    // One entry: the orientation is 6, a quarter turn clockwise.
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    folder.write("t.png", tagged(&red_and_blue(), &|encoder| encoder.set_exif_metadata(exif.to_vec()).unwrap()));
    assert_eq!([0.5, -0.5].map(|y| shown(&folder, "t.png").at(0.5, y)), [RED, BLUE]);
    shown_by_a_model(&folder, "map_Kd t.png").assert_color((0.5, 0.5), BLUE);

    // sRGB's pure red, in Display P3.
    let red = image::RgbImage::from_pixel(4, 4, image::Rgb([234, 51, 35]));
    let profile = moxcms::ColorProfile::new_display_p3().encode().unwrap();
    folder.write("t.png", tagged(&red, &|encoder| encoder.set_icc_profile(profile.clone()).unwrap()));
    let [r, g, b, _] = shown(&folder, "t.png").at(0.0, 0.0);
    assert!(r >= 253 && g <= 6 && b <= 6, "{r} {g} {b}");
    assert!(shown_by_a_model(&folder, "map_Kd t.png").at(0.0, 0.0)[0] < 240);
}

#[test]
fn the_colour_under_a_cut_out_s_holes_never_shows() {
    for side in [16, 256, 1024] {
        let is_hole = |x: u32, y: u32| (x * 8 / side + y * 8 / side).is_multiple_of(2);
        let folder = Folder::new();
        folder.write("t.png", png_of(side, side, |x, y| if is_hole(x, y) { [0; 4] } else { RED }));
        folder.write("color.png", png_of(side, side, |x, y| if is_hole(x, y) { BLACK } else { RED }));
        folder.write("mask.png", png_of(side, side, |x, y| if is_hole(x, y) { BLACK } else { WHITE }));
        for statements in ["map_Kd t.png", "map_Kd color.png\nmap_d mask.png"] {
            shown_by_a_model(&folder, statements);
            let mut scene = folder.load("scene.ron");
            scene.configure(|settings| settings.background = "red".parse().ok()).unwrap();
            let darkest = Picture::of(&mut scene).0.pixels().map(|pixel| pixel[0]).min().unwrap();
            assert!(darkest > 245, "{statements} at {side}: {darkest}");
        }
    }
}

#[test]
fn an_environment_may_have_any_shape() {
    for (width, height) in [(4, 20_000), (40_000, 2), (1, 1)] {
        let folder = Folder::new();
        folder.write("sky.png", png_of(width, height, |_, _| GREEN));
        let mut scene =
            folder.scene(r#"(environment: "sky.png", render: (tonemap: Off), entities: [(model: "sphere")])"#);
        assert_eq!(Picture::of(&mut scene).at(-0.95, 0.95), GREEN);
    }
}
