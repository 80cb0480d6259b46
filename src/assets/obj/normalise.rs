//! Rewrites any OBJ as the plain kind that `tobj` reads correctly, and keeps what it would drop.
//!
//! All vertices come first. Faces follow in runs, each an object of its own to `tobj`, within which
//! every face has the same material and the same attributes, so that its arrays line up.

use std::io::Write;

use foldhash::HashMap;
use glam::DVec3;
use smallvec::SmallVec;

use super::statements::{Statement, name, number, number_words, statements, words};
use crate::assets::material::UriRef;
use crate::assets::{Progress, Topology};
use crate::diagnostic::Diagnostic;
use crate::origin;

/// `tobj` holds about 100 bytes for each face of a run until the run ends.
const FACES_IN_A_RUN: usize = 1 << 15;

/// The colour written for a vertex that has none.
pub const NO_COLOR: f32 = -1.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct FaceGroup {
    pub part: usize,
    pub topology: Topology,
    /// For faces without normals; 0 is flat.
    pub smoothing: u32,
    has_uvs: bool,
    has_normals: bool,
}

#[derive(Default)]
pub struct ObjMeta {
    pub runs: Vec<FaceGroup>,
    /// The material of each part; none for faces before any `usemtl`.
    pub parts: Vec<Option<UriRef>>,
    pub libraries: Vec<UriRef>,
    /// What is taken off each position, since `tobj` reads single precision.
    pub origin: DVec3,
}

pub enum Abort {
    /// `tobj` needs a colour for every vertex or for none, so the file must be begun again.
    FoundColors,
    Bad(Diagnostic),
}

/// How many positions, UVs and normals there are.
type Counts = [usize; 3];

struct Normaliser<'a, W> {
    sink: W,
    out: Vec<u8>,
    progress: &'a Progress,
    notes: ObjMeta,
    totals: Counts,
    so_far: Counts,
    material: Option<UriRef>,
    part: Option<usize>,
    parts_by_name: HashMap<String, usize>,
    smoothing: u32,
    faces_in_run: usize,
}

pub fn normalise(text: &str, colored: bool, sink: impl Write, progress: &Progress) -> Result<ObjMeta, Abort> {
    let mut normaliser = Normaliser {
        sink,
        out: Vec::new(),
        progress,
        notes: ObjMeta::default(),
        totals: [0; 3],
        so_far: [0; 3],
        material: None,
        part: None,
        parts_by_name: HashMap::default(),
        smoothing: 0,
        faces_in_run: 0,
    };
    normaliser.vertices(text, colored)?;
    statements(text).try_for_each(|statement| normaliser.element(&statement)).map_err(Abort::Bad)?;
    if normaliser.notes.runs.is_empty() {
        if let Some(curved) = statements(text).find(|statement| matches!(statement.split().0, "surf" | "curv")) {
            let error = Diagnostic::error("this model has only free-form curves and surfaces");
            return Err(Abort::Bad(error.help("export it again as polygons").at(curved.place(curved.split().0))));
        }
        // Vertices alone are a point cloud.
        for position in 1..=normaliser.totals[0] {
            normaliser.face(&[[position, 0, 0]]);
        }
    }
    normaliser.flush();
    Ok(normaliser.notes)
}

fn attribute(keyword: &str) -> Option<usize> {
    ["v", "vt", "vn"].iter().position(|known| *known == keyword)
}

/// ZBrush's painted colours, which it keeps in comments as mask, red, green and blue in hex.
fn painted_colors(text: &str) -> impl Iterator<Item = [u8; 3]> {
    let blocks = memchr::memmem::find_iter(text.as_bytes(), b"#MRGB ").map(|at| &text[at + 6..]);
    let digits = blocks.map(|rest| &rest[..rest.bytes().take_while(u8::is_ascii_hexdigit).count()]);
    digits.flat_map(|hex| {
        let color = move |at: usize| u32::from_str_radix(&hex[at * 8..][..8], 16).unwrap_or(u32::MAX).to_be_bytes();
        (0..hex.len() / 8).map(color).map(|[_, r, g, b]| [r, g, b])
    })
}

impl<W: Write> Normaliser<'_, W> {
    fn flush(&mut self) {
        // A write fails only if `tobj` has stopped, and then it has an error of its own to give.
        let _ = self.sink.write_all(&self.out);
        self.progress.advance(self.out.len() as u64);
        self.out.clear();
    }

    fn end_line(&mut self) {
        self.out.push(b'\n');
        if self.out.len() >= 1 << 15 {
            self.flush();
        }
    }

    fn vertices(&mut self, text: &str, colored: bool) -> Result<(), Abort> {
        let mut painted = painted_colors(text).peekable();
        if painted.peek().is_some() && !colored {
            return Err(Abort::FoundColors);
        }
        for statement in statements(text).filter(|statement| statement.text.starts_with('v')) {
            let (keyword, rest) = statement.split();
            let Some(kind) = attribute(keyword) else { continue };
            let mut numbers = numbers(&statement, rest, kind == 0).map_err(Abort::Bad)?;
            if kind == 0 && (self.totals[0] == 0 || self.notes.origin != DVec3::ZERO) {
                let mut parts = number_words(rest).filter_map(number::<f64>);
                let point = DVec3::from([(); 3].map(|()| parts.next().unwrap_or_default()));
                if self.totals[0] == 0 {
                    self.notes.origin = origin::near(point);
                }
                for (number, part) in numbers.iter_mut().zip((point - self.notes.origin).to_array()) {
                    *number = ("", part as f32);
                }
            }
            self.totals[kind] += 1;
            self.out.extend(keyword.as_bytes());
            let usable = kind != 2 || numbers.iter().all(|(_, value)| value.is_finite());
            for index in 0..[3, 2, 3][kind] {
                self.write_number(numbers.get(index).filter(|_| usable));
            }
            match numbers.get(3..6).filter(|_| kind == 0) {
                Some(_) if !colored => return Err(Abort::FoundColors),
                Some(color) => color.iter().for_each(|part| self.write_number(Some(part))),
                None if kind == 0 && colored => {
                    let color = painted.next().map_or([NO_COLOR; 3], |color| color.map(|part| f32::from(part) / 255.0));
                    for part in &color {
                        self.write_number(Some(&("", *part)));
                    }
                }
                None => {}
            }
            self.end_line();
        }
        Ok(())
    }

    /// Writes zero for a number that is absent or not finite.
    fn write_number(&mut self, number: Option<&(&str, f32)>) {
        self.out.push(b' ');
        match number.filter(|(_, value)| value.is_finite()) {
            Some((word, _)) if !word.is_empty() => self.out.extend(word.as_bytes()),
            Some((_, value)) => self.out.extend(value.to_string().as_bytes()),
            None => self.out.push(b'0'),
        }
    }

    fn element(&mut self, statement: &Statement) -> Result<(), Diagnostic> {
        let (keyword, rest) = statement.split();
        let mention = || UriRef { text: name(rest).to_owned(), place: statement.place(name(rest)) };
        match keyword {
            "f" | "l" | "p" => {
                let corners = words(rest).map(|word| self.corner(statement, word));
                let corners = corners.collect::<Result<SmallVec<[Counts; 8]>, _>>()?;
                match keyword {
                    "l" => corners.windows(2).for_each(|pair| self.face(pair)),
                    "p" => corners.chunks(1).for_each(|point| self.face(point)),
                    _ if corners.is_empty() => {}
                    _ => self.face(&corners),
                }
            }
            "usemtl" => (self.material, self.part) = (Some(mention()).filter(|name| !name.text.is_empty()), None),
            "mtllib" if !name(rest).is_empty() => self.notes.libraries.push(mention()),
            "s" => {
                let group = words(rest).next().unwrap_or("off");
                self.smoothing = group.parse().unwrap_or(u32::from(group.eq_ignore_ascii_case("on")));
            }
            _ => attribute(keyword).into_iter().for_each(|kind| self.so_far[kind] += 1),
        }
        Ok(())
    }

    /// A corner's position, UV and normal, each from 1, or 0 for one that the file lacks.
    fn corner(&self, statement: &Statement, word: &str) -> Result<Counts, Diagnostic> {
        let mut corner = [0; 3];
        for (kind, digits) in word.as_bytes().split(|&byte| byte == b'/').take(3).enumerate() {
            let (backward, digits) = digits.strip_prefix(b"-").map_or((false, digits), |digits| (true, digits));
            if digits.len() > 18 || !digits.iter().all(u8::is_ascii_digit) {
                let message = format!("`{word}` is not a vertex number");
                return Err(Diagnostic::error(message).at(statement.place(word)));
            }
            let written = digits.iter().fold(0, |sum, digit| sum * 10 + usize::from(digit - b'0'));
            let index = if backward { (self.so_far[kind] + 1).saturating_sub(written) } else { written };
            corner[kind] = if index <= self.totals[kind] && written > 0 { index } else { 0 };
        }
        if corner[0] == 0 {
            let message = format!("there is no vertex {}", word.split('/').next().unwrap_or(word));
            let help = format!("numbers start at 1, and the file has {}", self.totals[0]);
            return Err(Diagnostic::error(message).help(help).at(statement.place(word)));
        }
        Ok(corner)
    }

    fn face(&mut self, corners: &[Counts]) {
        let topology = [Topology::Points, Topology::Lines].get(corners.len() - 1).copied().unwrap_or_default();
        let [has_uvs, has_normals] =
            [1, 2].map(|kind| topology == Topology::Triangles && corners.iter().all(|corner| corner[kind] > 0));
        let smoothing = if has_normals || topology != Topology::Triangles { 0 } else { self.smoothing };
        let run = FaceGroup { part: self.part(), topology, smoothing, has_uvs, has_normals };
        if self.notes.runs.last() != Some(&run) || self.faces_in_run == FACES_IN_A_RUN {
            self.notes.runs.push(run);
            self.faces_in_run = 0;
            self.out.extend(b"o\n");
        }
        self.faces_in_run += 1;
        self.out.push(b'f');
        let mut digits = itoa::Buffer::new();
        for &[position, uv, normal] in corners {
            self.out.push(b' ');
            self.out.extend(digits.format(position).as_bytes());
            if has_uvs || has_normals {
                self.out.push(b'/');
                self.out.extend(if has_uvs { digits.format(uv).as_bytes() } else { b"" });
            }
            if has_normals {
                self.out.push(b'/');
                self.out.extend(digits.format(normal).as_bytes());
            }
        }
        self.end_line();
    }

    /// A part is made at its first face, so that a material without faces makes none.
    fn part(&mut self) -> usize {
        *self.part.get_or_insert_with(|| {
            let name = self.material.as_ref().map_or("", |material| &material.text);
            *self.parts_by_name.entry(name.to_owned()).or_insert_with(|| {
                self.notes.parts.push(self.material.clone());
                self.notes.parts.len() - 1
            })
        })
    }
}

/// The numbers of a vertex, each with its text if `tobj` can read that as it stands.
fn numbers<'a>(
    statement: &Statement,
    rest: &'a str,
    is_position: bool,
) -> Result<SmallVec<[(&'a str, f32); 8]>, Diagnostic> {
    let bad = |message: &str, part: &str| {
        let help = "write decimals with a point, and put spaces between numbers";
        let error = match part.contains(',') {
            true => Diagnostic::error("these commas could be decimal points or separators").help(help),
            false => Diagnostic::error(message),
        };
        Err(error.at(statement.place(part)))
    };
    let mut numbers = SmallVec::new();
    for word in number_words(rest) {
        match word.parse().map(|value| (word, value)).ok().or_else(|| Some(("", number(word)?))) {
            Some((_, value)) if is_position && numbers.len() < 3 && !f32::is_finite(value) => {
                return bad(&format!("a position cannot be `{word}`"), word);
            }
            Some(read) => numbers.push(read),
            None => return bad(&format!("`{word}` is not a number"), word),
        }
    }
    if is_position && numbers.len() < 3 {
        return bad("a position needs three numbers", if rest.is_empty() { &statement.text } else { rest });
    }
    Ok(numbers)
}
