//! Editing a scene by hand in the window. It changes the scene only by changing its file.
//!
//! [`Editor`] runs beside the frames, and turns gestures into [`Request`]s. [`Scribe`] runs beside the
//! loader, and turns those into the smallest edits of the text as it is by then.

mod drag;
mod edit_entity;
mod edit_expr;
mod external;
mod gizmo;
mod history;
mod scenery;
mod selection;
#[cfg(test)]
pub mod tests;
mod write_back;

pub use drag::{Editor, Grabbed, Viewport};
pub use external::open_in_editor;
pub use gizmo::Tool;
pub use write_back::{EditCommand, EditResult, WriteBack};
