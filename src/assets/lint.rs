//! Guesses at why a model file will not look as its user expects.

use crate::bounds::Bounds;
use crate::diagnostic::Diagnostic;

/// `bounds` are those of the model as it stands in the scene.
pub fn wrong_unit(path: &str, bounds: &Bounds) -> Option<Diagnostic> {
    let size = bounds.size();
    // Land and buildings are large too, but they are much wider than they are thick.
    let is_flat = size.min_element() < 0.15 * size.max_element();
    let longest = size.max_element();
    let odd = longest > 0.0 && longest < 0.002 || longest > 60.0 && !is_flat;
    odd.then(|| {
        let length = if longest > 1.0 { format!("{longest:.0} m") } else { format!("{:.2} mm", longest * 1e3) };
        Diagnostic::warning(format!("`{path}` is {length} long, so its unit may not be the metre")).help(format!(
            "give its real size in `models`: `(path: \"{path}\", height: 1)`; or `scale: 1` if it is right"
        ))
    })
}

/// A model that was made Z-up rests on Z = 0 in its file. Stood up as if Y-up, that floor becomes
/// the plane Y = 0, and the model is sunk halfway into the ground.
pub fn lying_down(path: &str, bounds: &Bounds) -> Option<Diagnostic> {
    let size = bounds.size();
    let rests_on_its_side = bounds.max.y.abs() < 0.025 * size.y;
    let is_sunk = bounds.center().z.abs() < 0.15 * size.z && bounds.center().x.abs() < 0.15 * size.x;
    // A picture for a wall is shallow and has its back on that plane too, and is meant to.
    (rests_on_its_side && is_sunk && (size.y == size.max_element() || wrong_unit(path, bounds).is_some())).then(|| {
        Diagnostic::warning(format!("`{path}` is probably lying down"))
            .help(format!("stand it up in `models`: `(path: \"{path}\", up: Z)`; or `up: Y` if it is right"))
    })
}

/// For vertices that their file keeps in single precision, as glTF does, and so has rounded already.
pub fn far_from_origin(path: &str, bounds: &Bounds) -> Option<Diagnostic> {
    let (size, distance) = (bounds.size().max_element(), bounds.center().abs().max_element());
    (size > 0.0 && distance * f32::EPSILON > size / 2000.0).then(|| {
        Diagnostic::warning(format!(
            "`{path}` lies {distance:.0} m from its origin, which is too far to keep its detail"
        ))
        .help("move it to the origin, and export it again")
    })
}
