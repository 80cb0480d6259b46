//! The models and images that are loaded, with their users and their memory.

use std::sync::Arc;

use egui::{RichText, Ui};
use foldhash::{HashMap, HashSet};
use indicatif::HumanBytes;
use slotmap::SecondaryMap;

use super::QUIET;
use crate::diagnostic::{counted, printable};
use crate::runner::Scene;

struct AssetRow {
    source: String,
    size: String,
    users: usize,
    bytes: u64,
}

/// The largest come first.
pub struct AssetsPanel(Vec<AssetRow>);

impl AssetsPanel {
    pub fn of(scene: &Scene) -> Self {
        let (world, mut users) = (&scene.world, SecondaryMap::<_, usize>::new());
        for renderable in world.all().filter_map(|id| world.renderable_id(id)) {
            if let Some(entry) = users.entry(renderable) {
                *entry.or_default() += 1;
            }
        }
        let mut rows: HashMap<usize, AssetRow> = HashMap::default();
        for image in &scene.snapshot.images {
            let [width, height] = image.size.map(u64::from);
            // Four bytes to a pixel, and a third more for its mipmaps.
            rows.insert(
                image.address,
                AssetRow {
                    source: image.source.clone(),
                    size: format!("{width} × {height}"),
                    users: 0,
                    bytes: width * height * 16 / 3,
                },
            );
        }
        for (renderable, users) in users.iter().filter_map(|(id, users)| Some((world.renderables().get(id)?, users))) {
            let geometry = &renderable.shape.geometry;
            let of_model = || AssetRow {
                source: renderable.shape.source.to_string(),
                size: counted(geometry.triangle_count(), "triangle"),
                users: 0,
                bytes: geometry.bytes() as u64,
            };
            rows.entry(Arc::as_ptr(geometry).addr()).or_insert_with(of_model).users += users;
            let images: HashSet<usize> = renderable
                .material_slots
                .iter()
                .flat_map(|material_slot| &material_slot.pbr_material.maps)
                .map(|map| std::ptr::from_ref(map.image.unmasked()).addr())
                .collect();
            for address in images {
                rows.entry(address).and_modify(|row| row.users += users);
            }
        }
        let mut rows = Vec::from_iter(rows.into_values());
        rows.sort_by(|a, b| (b.bytes, &a.source).cmp(&(a.bytes, &b.source)));
        Self(rows)
    }

    pub fn show(&self, ui: &mut Ui) {
        ui.label(format!(
            "{}, {}",
            counted(self.0.len(), "asset"),
            HumanBytes(self.0.iter().map(|row| row.bytes).sum())
        ));
        let row_height = 2.0 * ui.text_style_height(&egui::TextStyle::Body) + ui.spacing().item_spacing.y;
        let list = egui::ScrollArea::vertical()
            .id_salt("assets")
            .max_height(220.0)
            .min_scrolled_height(220.0)
            .auto_shrink([false, true]);
        list.show_rows(ui, row_height, self.0.len(), |ui, in_view| {
            for AssetRow { source, size, users, bytes } in &self.0[in_view] {
                ui.label(printable(source.rsplit(['/', '\\']).next().unwrap_or_default()));
                ui.label(
                    RichText::new(format!("   {size}, {}, {}", counted(*users, "user"), HumanBytes(*bytes)))
                        .color(QUIET),
                );
            }
        });
    }
}
