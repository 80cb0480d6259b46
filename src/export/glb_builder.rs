//! A glTF file while it is made: its lists of JSON, its one buffer, and what had to be left out.

use std::collections::{BTreeMap, BTreeSet};

use bytemuck::Pod;
use serde_json::{Value, json};

pub const FLOAT: u32 = 5126;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const VERTICES: u32 = 34962;
pub const INDICES: u32 = 34963;

#[derive(Default)]
pub struct GlbBuilder {
    pub lists: BTreeMap<&'static str, Vec<Value>>,
    pub bytes: Vec<u8>,
    pub extensions: BTreeSet<&'static str>,
    pub left_out: BTreeSet<&'static str>,
}

/// An object without its null fields, which glTF does not allow.
pub fn strip_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

impl GlbBuilder {
    /// Returns its number in the list.
    pub fn add(&mut self, list: &'static str, item: Value) -> usize {
        let list = self.lists.entry(list).or_default();
        list.push(strip_nulls(item));
        list.len() - 1
    }

    pub fn extend(&mut self, holder: &mut Value, extension: &'static str, value: Value) {
        self.extensions.insert(extension);
        holder["extensions"][extension] = strip_nulls(value);
    }

    pub fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len(), "target": target});
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// `more` is an object of any further fields.
    pub fn accessor<T: Pod>(
        &mut self,
        items: &[T],
        (kind, component, target): (&str, u32, u32),
        mut more: Value,
    ) -> usize {
        let view = self.view(bytemuck::cast_slice(items), Some(target));
        for (key, value) in [
            ("bufferView", json!(view)),
            ("count", json!(items.len())),
            ("type", json!(kind)),
            ("componentType", json!(component)),
        ] {
            more[key] = value;
        }
        self.add("accessors", more)
    }
}
