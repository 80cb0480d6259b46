//! The shaders, built into the binary. Each is its own file after the shared code that it needs.

use super::constants::{MAX_ANISOTROPY, OCCLUSION_MARGIN, OCCLUSION_REACH, PUNCTUAL_BINS};
use crate::assets::Environment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shader {
    Forward,
    Depth,
    Line,
    Sky,
    DebugLines,
    Gtao,
    Outline,
}

macro_rules! files {
    ($($name:literal),*) => { concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),*) };
}

impl Shader {
    pub fn source(self) -> String {
        let files = match self {
            Self::Forward => files!(
                "lib/frame",
                "lib/instance",
                "lib/tonemap",
                "lib/brdf",
                "lib/environment",
                "lib/shadow",
                "lib/punctual",
                "forward"
            ),
            Self::Depth => files!("lib/frame", "lib/instance", "depth"),
            Self::Line => files!("lib/frame", "lib/instance", "line"),
            Self::Sky => files!("lib/frame", "lib/instance", "lib/tonemap", "lib/brdf", "lib/environment", "sky"),
            Self::DebugLines => files!("debug_lines"),
            Self::Outline => files!("outline"),
            Self::Gtao => files!("lib/frame", "gtao"),
        };
        // The numbers that both sides need are written once, in Rust.
        let studio = Environment::studio()
            .irradiance
            .map(|term| format!("vec4f({:?}, {:?}, {:?}, 0.0)", term.x, term.y, term.z));
        let shared = [
            ("STUDIO", format!("array({})", studio.join(", "))),
            ("REFLECTION_LEVELS", Environment::REFLECTION_LEVELS.to_string()),
            ("MAX_ANISOTROPY", MAX_ANISOTROPY.to_string()),
            ("PUNCTUAL_BINS", PUNCTUAL_BINS.to_string()),
            ("OCCLUSION_REACH", OCCLUSION_REACH.to_string()),
            ("OCCLUSION_MARGIN", OCCLUSION_MARGIN.to_string()),
        ];
        shared.iter().fold(files.to_owned(), |source, (name, value)| source + &format!("const {name} = {value};\n"))
    }
}

#[cfg(test)]
mod tests {
    use wgpu::naga::{self, valid};

    use super::Shader::*;

    #[test]
    fn every_shader_is_valid() {
        for shader in [Forward, Depth, Line, Sky, DebugLines, Gtao, Outline] {
            let source = shader.source();
            let module = naga::front::wgsl::parse_str(&source)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
            let checked =
                valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::default()).validate(&module);
            assert!(checked.is_ok(), "{shader:?}: {}", checked.unwrap_err().emit_to_string(&source));
        }
    }
}
