//! Every field and choice of the format, with the words that an editor shows for it.

use super::Type::*;
use super::{Coercion, Field, SymbolKind, Type};

macro_rules! fields {
    ($($name:literal: $holds:expr => $doc:expr;)*) => { &[$(Field { name: $name, holds: $holds, doc: $doc }),*] };
}

macro_rules! words {
    ($($name:literal => $doc:literal;)*) => { Choice(fields! { $($name: Fields(&[]) => $doc;)* }) };
}

macro_rules! or_pick {
    ($plain:expr) => {
        Either(&[
            $plain,
            Fields(fields! {
                "pick": List(&$plain) => "The choices. Without `by`, one is taken at random, and always the same one.";
                "by": NUMBER => "Which choice, from 0. It is rounded down, and wraps around.";
            }),
        ])
    };
}

const NUMBER: Type = Number(Coercion::Any);
const WHOLE: Type = Number(Coercion::Whole);
const AMOUNT: Type = Number(Coercion::Amount);
const NUMBERS: Type = Either(&[NUMBER, Tuple(&NUMBER)]);
const WHOLES: Type = Either(&[WHOLE, Tuple(&WHOLE)]);

const VECTOR: Type = Either(&[
    Tuple(&NUMBER),
    Fields(fields! {
        "x": NUMBER => "Forward.";
        "y": NUMBER => "To the left.";
        "z": NUMBER => "Up.";
    }),
]);
const SCALE: Type = Either(&[NUMBER, VECTOR]);
const COLOR: Type = or_pick!(Either(&[ColorText, Tuple(&Number(Coercion::Share))]));
const TEXTURE_USE: Type = or_pick!(Use(SymbolKind::Texture));
const MATERIAL_USE: Type = or_pick!(Either(&[Use(SymbolKind::Material), MATERIAL]));

const ANGLES: Type = Either(&[
    Tuple(&NUMBER),
    Fields(fields! {
        "roll": NUMBER => "Degrees about X, which come first.";
        "pitch": NUMBER => "Degrees about Y, which come second.";
        "yaw": NUMBER => "Degrees about Z, anticlockwise from above, which come last.";
        "axis": VECTOR => "An axis to turn about, in place of roll, pitch and yaw.";
    }),
]);

const MATERIAL: Type = Fields(fields! {
    "color": COLOR => "The base colour, which multiplies any image.";
    "texture": TEXTURE_USE => "The colour image: a name from `textures`, or a file.";
    "roughness": NUMBER => "From 0, a mirror finish, to 1, matt. 0.8 by default.";
    "metallic": NUMBER => "1 for bare metal, and 0 for everything else.";
    "emissive": COLOR => "The colour that it glows in.";
    "normal_map": TEXTURE_USE => "A normal map, or a grey height map.";
    "opacity": NUMBER => "From 0 to 1. Below 1, what is behind shows through.";
    "unlit": Flag => "Shows the colour exactly, whatever the light.";
    "two_sided": Flag => "Whether the backs of faces show. By default they do unless the mesh is closed.";
});

const MODEL: Type = Either(&[
    Use(SymbolKind::ModelFile),
    Fields(fields! {
        "path": Use(SymbolKind::ModelFile) => "An OBJ, glTF or GLB file, or a built-in.";
        "vertices": List(&VECTOR) => "The points of a mesh written in place, in metres, Z up. They may use `t`.";
        "faces": List(&List(&WHOLE)) => "Polygons, as vertex numbers from 0.";
        "edges": List(&Tuple(&WHOLE)) => "Lines, as pairs of vertex numbers.";
        "size": NUMBERS => "A terrain's width and depth, in metres.";
        "cells": WHOLES => "How many cells a terrain has along each side. 128 by default.";
        "z": Number(Coercion::Height) => "A terrain's height in metres, as an expression of `x` and `y`.";
        "up": words! {
            "Y" => "As in most model files.";
            "Z" => "As in the scene.";
        } => "The axis that points up in the file.";
        "front": words! {
            "PosX" => "It faces +X already.";
            "NegX" => "It faces -X.";
            "PosY" => "It faces +Y.";
            "NegY" => "It faces -Y, as most Y-up files do once they stand upright.";
        } => "The side to turn to +X, which `look_at` and `beside` take for the front.";
        "scale": SCALE => "A factor, or one for each axis.";
        "height": NUMBER => "Scales it evenly to this height, in metres.";
        "origin": words! {
            "Base" => "Under its middle, level with its lowest point.";
            "Center" => "In the middle of its bounds.";
        } => "Moves its origin.";
    }),
]);

const TEXTURE: Type = Either(&[
    Use(SymbolKind::ImageFile),
    Fields(fields! {
        "path": Use(SymbolKind::ImageFile) => "The image file.";
        "filter": words! {
            "Linear" => "Smooth.";
            "Nearest" => "Square pixels.";
        } => "How it looks from close up.";
        "wrap": words! {
            "Repeat" => "The image again.";
            "Clamp" => "Its edge pixels.";
            "Mirror" => "Its mirror image.";
        } => "What lies beyond its edges.";
        "tile": NUMBERS => "How often it repeats: one number, or `(u, v)`.";
    }),
]);

const CAMERA: Type = Fields(fields! {
    "position": VECTOR => "Where it stands, in metres. Left out, it frames the scene.";
    "look_at": VECTOR => "The point at the middle of the picture.";
    "fov": NUMBER => "The vertical field of view, in degrees. 45 by default.";
    "ortho": NUMBER => "No perspective, and this many metres from the picture's bottom to its top.";
    "control": words! {
        "Orbit" => "Dragging circles the point that it looks at.";
        "Fly" => "Dragging turns it where it stands.";
    } => "What dragging does.";
});

const LIGHT_COLOR: &str = "White by default.";
const DIRECTION: &str = "The way the light travels, in the entity's frame.";
const LAMP_INTENSITY: &str = "At 1, the default, a white surface 1 m away comes out at 1.0.";
const RANGE: &str = "Where the light has faded to nothing, in metres.";
const LAMP_SHADOWS: &str = "Off by default.";

const LIGHT: Type = Choice(fields! {
    "Sun": Fields(fields! {
        "direction": VECTOR => DIRECTION;
        "color": COLOR => LIGHT_COLOR;
        "intensity": AMOUNT => "At 1, the default, a white surface that faces it comes out at 1.0.";
        "shadows": Flag => "On by default.";
    }) => "Parallel rays from far away. It replaces the default sun.";
    "Point": Fields(fields! {
        "color": COLOR => LIGHT_COLOR;
        "intensity": AMOUNT => LAMP_INTENSITY;
        "range": NUMBER => RANGE;
        "shadows": Flag => LAMP_SHADOWS;
    }) => "Rays in all directions from the entity's position.";
    "Spot": Fields(fields! {
        "direction": VECTOR => DIRECTION;
        "angle": NUMBER => "The whole cone, in degrees. 60 by default.";
        "color": COLOR => LIGHT_COLOR;
        "intensity": AMOUNT => LAMP_INTENSITY;
        "range": NUMBER => RANGE;
        "shadows": Flag => LAMP_SHADOWS;
    }) => "A cone of rays, downward by default.";
    "Ambient": Fields(fields! {
        "color": COLOR => LIGHT_COLOR;
        "intensity": AMOUNT => "0.3 by default.";
    }) => "The same light from every side. It replaces the default ambient light.";
});

const BOX: Type = Fields(fields! {
    "half_extents": SCALE => "How far it reaches from its centre, in metres. Left out, it fits the model.";
});

const COLLIDER: Type = Choice(fields! {
    "Sphere": Fields(fields! { "radius": NUMBER => "In metres. Left out, it fits the model."; }) => "A ball.";
    "Box": BOX => "A box that turns with the entity.";
    "Aabb": BOX => "A box that never turns.";
    "Plane": Fields(fields! { "normal": VECTOR => "The way it faces. Up by default."; }) => "An endless plane.";
    "Hull": Fields(&[]) => "The smallest convex shape around the model.";
    "Mesh": Fields(&[]) => "The model's own triangles.";
});

const COUNT: &str = "How many copies.";

const REPEAT: Type = Choice(fields! {
    "Line": Fields(fields! {
        "count": WHOLE => COUNT;
        "step": Either(&[NUMBER, VECTOR]) => "From each copy to the next, in metres. One number is along X.";
    }) => "Copies in a row, from the entity's position on.";
    "Grid": Fields(fields! {
        "count": WHOLES => "How many along X and Y, or along X, Y and Z.";
        "step": NUMBERS => "From each copy to the next along each axis, in metres. 1 by default.";
    }) => "Copies in rows and columns, from the entity's position on.";
    "Ring": Fields(fields! {
        "count": WHOLE => COUNT;
        "radius": NUMBER => "In metres. 1 by default.";
        "face": words! {
            "Out" => "Each copy's +X points away from the middle.";
            "In" => "Each copy's +X points to the middle.";
            "Along" => "Each copy's +X points anticlockwise along the ring.";
            "Fixed" => "The copies are not turned.";
        } => "Which way the copies face. `Out` by default.";
    }) => "Copies around the entity's position, anticlockwise from +X.";
    "Scatter": Fields(fields! {
        "count": WHOLE => COUNT;
        "area": NUMBERS => "The width and depth to spread over, in metres.";
        "seed": NUMBER => "Another number gives another pattern.";
        "spacing": NUMBER => "The least distance between two copies, in metres.";
        "avoid": List(&Use(SymbolKind::Entity)) => "Entities whose ground is kept clear.";
    }) => "Copies at random places around the entity's position.";
    "Tiles": Fields(fields! {
        "step": NUMBERS => "The size of a tile, in metres. 1 by default.";
        "rows": List(&Text) => "The map. The first row has the largest Y, and a space is empty.";
        "key": Table(&Text, &Entity) => "What each character of the map stands for.";
    }) => "Copies laid out by a map of characters.";
});

const TARGET: &str = "The entity to go by.";

/// The fields of an entity.
pub const ENTITY: &[Field] = fields! {
    "name": Naming(SymbolKind::Entity) => "Unique among its siblings, without `/ [ ] #`.";
    "model": or_pick!(Use(SymbolKind::Model)) => "A name from `models`, else a built-in, else a file.";
    "material": MATERIAL_USE => "A name from `materials`, or one written in place. It replaces the model's own.";
    "texture": TEXTURE_USE => "A name from `textures`, or a file. It replaces the colour image.";
    "color": COLOR => "Replaces the base colour: a CSS name, `\"#0a3b82\"`, or `(r, g, b)` from 0 to 1.";
    "parts": Table(&Use(SymbolKind::Part), &Fields(fields! {
        "material": MATERIAL_USE => "Replaces this part's material.";
        "texture": TEXTURE_USE => "Replaces this part's colour image.";
        "color": COLOR => "Replaces this part's base colour.";
    })) => "Changes to single parts, by the names of the model's materials.";
    "position": VECTOR => "`(x, y, z)` in metres, in the parent's frame. With `on` or `beside`, an offset.";
    "orientation": Either(&[ANGLES, Fields(fields! { "angle": NUMBER => "Degrees about `axis`."; })])
        => "`(roll, pitch, yaw)` or `(yaw: 90)`, in degrees.";
    "scale": SCALE => "One factor, or `(x, y, z)`. A negative one mirrors.";
    "spin": Either(&[ANGLES, Fields(fields! { "speed": NUMBER => "Degrees a second about `axis`."; })])
        => "A steady turn, in degrees a second: `(yaw: 15)`.";
    "draw": words! {
        "Solid" => "Its faces.";
        "Wireframe" => "The edges of its polygons.";
        "Both" => "Its faces, with the edges over them.";
    } => "What of the model is drawn.";
    "visible": Either(&[Flag, Number(Coercion::Switch)]) => "`false`, or an expression that is 0, hides it and its children.";
    "children": List(&Entity) => "Entities that move with this one.";
    "parent": Use(SymbolKind::Entity) => "Makes it a child of an entity written anywhere.";
    "light": LIGHT => "The light that it gives.";
    "collider": COLLIDER => "The shape that bodies run into.";
    "body": Fields(fields! {
        "mass": NUMBER => "In kilograms. 1 by default.";
        "velocity": VECTOR => "At the start, in metres a second.";
        "restitution": NUMBER => "The share of its speed that it keeps in a bounce, from 0 to 1.";
        "friction": NUMBER => "0.5 by default.";
    }) => "Hands it over to physics.";
    "prefab": or_pick!(Use(SymbolKind::Prefab)) => "A name from `prefabs` to start from. Fields given here replace its own.";
    "with": Table(&Use(SymbolKind::Var), &NUMBER) => "Sets vars for this use of a prefab or scene.";
    "override": Table(&Use(SymbolKind::Entity), &Entity) => "Changes descendants, by their paths from here.";
    "scene": Use(SymbolKind::Scene) => "Another scene file, whose entities become children.";
    "repeat": REPEAT => "Makes copies. Their expressions can use `i`, `n`, `ix`, `iy` and `iz`.";
    "on": Either(&[Use(SymbolKind::Entity), Fields(fields! {
        "of": Use(SymbolKind::Entity) => TARGET;
        "level": WHOLE => "Which upward surface, counted from the bottom, from 1. Left out, the top one.";
    })]) => "Rests it on another entity, over that one's middle.";
    "beside": Either(&[Use(SymbolKind::Entity), Fields(fields! {
        "of": Use(SymbolKind::Entity) => TARGET;
        "side": words! {
            "Left" => "The target's +Y.";
            "Right" => "The target's -Y.";
            "Front" => "The target's +X.";
            "Back" => "The target's -X.";
        } => "Which side of the target. `Right` by default.";
        "gap": NUMBER => "The room between the two, in metres.";
    })]) => "Stands it next to another entity, with their bottoms level.";
    "look_at": Either(&[Use(SymbolKind::Entity), VECTOR]) => "Turns its +X toward an entity or a point. A sun or spot aims its light.";
};

pub const SCENE: Type = Fields(fields! {
    "window": Fields(fields! {
        "title": Text => "The file's name by default.";
        "size": Tuple(&WHOLE) => "Width and height in pixels, of a rendered picture too.";
        "fullscreen": Flag => "Fills the screen.";
    }) => "The window's title and size.";
    "render": Fields(fields! {
        "samples": WHOLE => "1, or 4 for smooth edges. Left out, it suits the adapter.";
        "exposure": NUMBER => "In stops: 1 is twice as bright.";
        "tonemap": words! {
            "Neutral" => "Keeps colours true, and rolls off highlights.";
            "Off" => "Cuts off light above 1.0.";
        } => "How bright light is fitted to the screen.";
    }) => "How the picture is made.";
    "background": COLOR => "The colour behind everything, shown exactly.";
    "environment": Use(SymbolKind::ImageFile) => "An `.hdr` or `.exr` panorama that lights the scene.";
    "camera": CAMERA => "The view at launch. Its numbers may use `t`.";
    "cameras": Table(&Naming(SymbolKind::Camera), &CAMERA) => "Further views, by name.";
    "models": Table(&Naming(SymbolKind::Model), &MODEL) => "Models by name: files, meshes and terrain.";
    "textures": Table(&Naming(SymbolKind::Texture), &TEXTURE) => "Images by name.";
    "materials": Table(&Naming(SymbolKind::Material), &MATERIAL) => "Materials by name.";
    "physics": Fields(fields! { "gravity": VECTOR => "In metres a second, each second."; }) => "What applies to all bodies.";
    "vars": Table(&Naming(SymbolKind::Var), &NUMBER) => "Numbers by name, for expressions to use.";
    "prefabs": Table(&Naming(SymbolKind::Prefab), &Entity) => "Entities by name, for others to start from.";
    "include": List(&Use(SymbolKind::Include)) => "Files whose models, textures, materials, vars and prefabs to take in.";
    "entities": List(&Entity) => "What is in the scene.";
});
