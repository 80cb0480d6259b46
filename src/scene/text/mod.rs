//! A scene as it is written: expressions, picks and prefabs are still what they say.

mod document;
mod formula;
mod gaps;
mod head;
mod read;
mod template;

pub use document::Document;
pub use formula::{Formula, Timed};
pub use gaps::{AngleTerm, Hole, NameRef, Scan};
pub use head::{Header, SettingExpr};
pub use template::Template;
