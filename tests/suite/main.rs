//! Tests through the binary and the public API. They are one program, so that they link once.

mod authoring;
mod commands;
mod common;
mod damage;
mod display;
mod expressions;
mod gltf;
mod hierarchy;
mod images;
mod library;
mod lighting;
mod lsp;
mod messages;
mod mtl;
mod obj;
mod paths;
mod physics;
mod pictures;
mod placement;
mod prefabs;
mod project;
mod real_models;
mod reload;
mod shapes;
mod window;
mod work;
