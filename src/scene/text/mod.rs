//! A scene as it is written: expressions, picks and prefabs are still what they say.

mod document;
mod formula;
mod header;
mod holes;
mod read;
mod template;

pub use document::Document;
pub use formula::{Formula, Timed};
pub use header::{Header, SettingExpr};
pub use holes::{AngleTerm, Hole, NameRef, Scan};
pub use template::Template;
