//! Editing a scene by hand in the window. It changes the scene only by changing its file.
//!
//! [`Editor`] runs beside the frames, and turns gestures into [`Request`]s. [`Scribe`] runs beside the
//! loader, and turns those into the smallest edits of the text as it is by then.

mod drag;
mod gizmo;
mod history;
mod launch;
mod rewrite;
mod scenery;
mod scribe;
mod selection;
mod terms;
#[cfg(test)]
pub mod tests;

pub use drag::{Editor, Grabbed, Viewport};
pub use gizmo::Tool;
pub use launch::open_in_editor;
pub use scribe::{EditCommand, EditResult, WriteBack};
