//! EXR files without red, green and blue, which `image` refuses: height, roughness and mask maps.

use std::io::Cursor;

use exr::meta::MetaData;
use exr::prelude::{ReadChannels, ReadLayers};
use image::{Rgba, Rgba32FImage};

use super::decode::{DecodedImage, check_size, damaged, unsupported};
use crate::diagnostic::{Diagnostic, quoted_list};

pub fn decode_grey(bytes: &[u8]) -> Result<DecodedImage, Diagnostic> {
    let explain = |error| match error {
        exr::error::Error::NotSupported(kind) => unsupported("EXR", kind),
        error => damaged(error),
    };
    let side = |pixels: usize| u32::try_from(pixels).unwrap_or(u32::MAX);
    for header in MetaData::read_from_buffered(Cursor::new(bytes), false).map_err(explain)?.headers {
        check_size([header.layer_size.width(), header.layer_size.height()].map(side), 16)?;
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let layer = reader.all_attributes().from_buffered(Cursor::new(bytes)).map_err(explain)?.layer_data;
    let channels = &layer.channel_data.list;
    let (grey, alpha) = match &channels[..] {
        [only] => (only, None),
        // Channels are in the order of their names.
        [alpha, grey] if alpha.name == *"A" => (grey, Some(alpha)),
        _ => {
            let names = quoted_list(channels.iter().take(8).map(|channel| channel.name.to_string()));
            return Err(unsupported("EXR", format!("its channels are {names}")));
        }
    };
    let mut pixels = Rgba32FImage::new(side(layer.size.width()), side(layer.size.height()));
    for (index, (pixel, value)) in pixels.pixels_mut().zip(grey.sample_data.values_as_f32()).enumerate() {
        let alpha = alpha.map_or(1.0, |alpha| alpha.sample_data.value_by_flat_index(index).to_f32());
        *pixel = Rgba([value, value, value, alpha]);
    }
    Ok(DecodedImage::plain(pixels.into()))
}
