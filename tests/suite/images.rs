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
