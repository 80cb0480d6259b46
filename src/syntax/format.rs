//! Tidying the layout of a text. Only spaces, line ends and last commas change.

use super::lex::Lexer;
use super::{Kind, Node, Span, SyntaxError, parse};
use crate::diagnostic::Diagnostic;

const WIDTH: usize = 120;
const INDENT: usize = 4;

pub fn format(text: &str) -> Result<String, Vec<SyntaxError>> {
    let (root, problems) = parse(text);
    if root.kind == Kind::Missing && problems.iter().all(|problem| problem.span.is_empty()) {
        return Ok(text.to_owned());
    } else if !problems.is_empty() {
        return Err(problems);
    } else if root.kind != Kind::Group || !is_scene(&text[root.span.clone()]) {
        // JSON is close enough to RON to parse, and a last comma would ruin it.
        let error = Diagnostic::error("this is not a scene, so it is left as it is")
            .help("a scene starts with `(` or `Scene(`");
        return Err(vec![SyntaxError::new(root.span.start..root.span.start + 1, error)]);
    }
    let is_windows = text.find('\n').is_some_and(|at| text[..at].ends_with('\r'));
    let comments = Lexer::comments(text);
    let mut writer = Formatter {
        text,
        comments: &comments,
        out: String::new(),
        line_end: if is_windows { "\r\n" } else { "\n" },
        at: 0,
        is_just_opened: false,
    };
    writer.comments_before(root.span.start, 0);
    writer.next_line(root.span.start, 0);
    writer.value(&root, 0, true);
    writer.comments_before(text.len(), 0);
    Ok(writer.out + writer.line_end)
}

fn is_scene(group: &str) -> bool {
    group.strip_prefix("Scene").unwrap_or(group).starts_with(|c: char| !c.is_alphanumeric() && c != '_')
}

struct Formatter<'a> {
    text: &'a str,
    /// Those that are still to be written.
    comments: &'a [Span],
    out: String,
    line_end: &'static str,
    /// Where the last thing that was written ends in the text.
    at: usize,
    /// Nothing has had a line since the last opening bracket.
    is_just_opened: bool,
}

fn brackets(node: &Node) -> Option<(char, char)> {
    match node.kind {
        Kind::Group => Some(('(', ')')),
        Kind::List => Some(('[', ']')),
        Kind::Map => Some(('{', '}')),
        _ => None,
    }
}

/// A trial of something on one line, which gives up as soon as it is too long.
struct Line<'a> {
    text: &'a str,
    comments: &'a [Span],
    out: String,
    room: usize,
}

impl Line<'_> {
    fn put(&mut self, piece: &str) -> Option<()> {
        self.room = self.room.checked_sub(piece.chars().take(WIDTH + 1).count()).filter(|_| !piece.contains('\n'))?;
        self.out.push_str(piece);
        Some(())
    }

    fn comments_before(&mut self, offset: usize, (before, after): (&str, &str)) -> Option<()> {
        while let Some(comment) = self.comments.first().filter(|comment| comment.start < offset) {
            self.comments = &self.comments[1..];
            let comment = Some(&self.text[comment.clone()]).filter(|comment| comment.starts_with("/*"))?;
            [before, comment, after].into_iter().try_for_each(|piece| self.put(piece))?;
        }
        Some(())
    }

    fn key(&mut self, item: &Node) -> Option<()> {
        if let Some(key) = &item.key {
            self.comments_before(key.start, ("", " "))?;
            self.put(&self.text[key.clone()])?;
            self.put(": ")?;
        }
        self.comments_before(item.span.start, ("", " "))
    }

    /// Its opening bracket, and some of its items.
    fn open(&mut self, node: &Node, items: &[Node]) -> Option<()> {
        self.put(node.name(self.text))?;
        self.put(match node.kind {
            Kind::Map if !node.children.is_empty() => "{ ",
            Kind::Map => "{",
            Kind::List => "[",
            _ => "(",
        })?;
        items.iter().enumerate().try_for_each(|(index, item)| {
            self.put(if index > 0 { ", " } else { "" })?;
            self.key(item)?;
            self.value(item)
        })
    }

    fn value(&mut self, node: &Node) -> Option<()> {
        let Some((_, closer)) = brackets(node) else { return self.put(&self.text[node.span.clone()]) };
        if stays_open(self.text, node) {
            return None;
        }
        self.open(node, &node.children)?;
        self.comments_before(node.span.end, (" ", ""))?;
        self.put(if node.kind == Kind::Map && !node.children.is_empty() { " " } else { "" })?;
        self.put(closer.encode_utf8(&mut [0; 1]))
    }
}

/// Whether a list or table has a line for each item however short it is: its author gave it that, or it reads better so.
fn stays_open(text: &str, node: &Node) -> bool {
    let was_open =
        node.children.first().is_some_and(|first| text[node.span.start..first.extent().start].contains('\n'));
    let is_long = || {
        node.children.len() > 1
            && node.key_text(text).is_some_and(|key| ["entities", "children", "rows"].contains(&&*key))
    };
    node.kind != Kind::Group && (was_open || is_long())
}

impl<'a> Formatter<'a> {
    fn column(&self) -> usize {
        self.out.chars().rev().take(WIDTH).take_while(|&c| c != '\n').count()
    }

    /// Writes what `fill` makes, if that fits in what is left of the line with `reserve` to spare.
    fn try_line(&mut self, reserve: usize, fill: impl FnOnce(&mut Line<'a>) -> Option<()>) -> bool {
        let mut line = Line {
            text: self.text,
            comments: self.comments,
            out: String::new(),
            room: WIDTH.saturating_sub(self.column() + reserve),
        };
        let fits = fill(&mut line).is_some();
        if fits {
            self.out += &line.out;
            self.comments = line.comments;
        }
        fits
    }

    /// Starts the line for what is at `offset`, after one blank line if the text had any.
    fn next_line(&mut self, offset: usize, indent: usize) {
        if !self.out.is_empty() {
            let mut whole_lines = self.text[self.at.min(offset)..offset].split_inclusive('\n').skip(1);
            let is_blank = |line: &str| line.ends_with('\n') && line.trim().is_empty();
            let is_apart = whole_lines.any(is_blank) && !self.is_just_opened;
            self.out += &self.line_end.repeat(1 + usize::from(is_apart));
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.is_just_opened = false;
    }

    /// A comment that followed something on its line still does, and any other has a line of its own.
    fn comments_before(&mut self, offset: usize, indent: usize) {
        let mut is_line_over = self.out.is_empty();
        while let Some(comment) = self.comments.first().filter(|comment| comment.start < offset) {
            self.comments = &self.comments[1..];
            if is_line_over || comment.start < self.at || self.text[self.at..comment.start].contains('\n') {
                self.next_line(comment.start, indent);
            } else {
                self.out.push(' ');
            }
            self.out += self.text[comment.clone()].trim_end();
            (self.at, is_line_over) = (comment.end, self.text[comment.clone()].starts_with("//"));
        }
    }

    fn value(&mut self, node: &Node, indent: usize, is_root: bool) {
        let was_spread = is_root && self.text[node.span.clone()].contains('\n');
        let was_hugged =
            || matches!(&node.children[..], [only] if !self.text[node.span.start..only.span.start].contains('\n'));
        let may_hug = !is_root || was_hugged();
        match brackets(node) {
            None => self.out += &self.text[node.span.clone()],
            Some(_) if !was_spread && self.try_line(1, |line| line.value(node)) => {}
            Some(_) if may_hug && self.hug(node, indent) => {}
            Some(_) => {
                self.out += node.name(self.text);
                self.out.extend(brackets(node).map(|(opener, _)| opener));
                self.items(node, indent);
            }
        }
        self.at = node.span.end;
    }

    /// Keeps a group's first fields on one line, and opens only the list at its end.
    fn hug(&mut self, node: &Node, indent: usize) -> bool {
        let Some((last, first)) = node.children.split_last().filter(|_| node.kind == Kind::Group) else { return false };
        let has_comment = |from: usize, to: usize| {
            self.comments
                .get(self.comments.partition_point(|comment| comment.start < from))
                .is_some_and(|comment| comment.start < to)
        };
        let is_short = || {
            Line { text: self.text, comments: self.comments, out: String::new(), room: WIDTH / 2 }.value(last).is_some()
        };
        let can_open = matches!(last.kind, Kind::List | Kind::Map) || last.name(self.text) == "Tiles";
        let is_hugged = can_open
            && !last.children.is_empty()
            && !has_comment(node.span.start, last.span.start)
            && !has_comment(last.span.end, node.span.end)
            && !is_short()
            && self.try_line(0, |line| {
                line.open(node, first)?;
                line.put(if first.is_empty() { "" } else { ", " })?;
                line.key(last)?;
                line.put(last.name(line.text))?;
                line.put(brackets(last)?.0.encode_utf8(&mut [0; 1]))
            });
        if is_hugged {
            self.items(last, indent);
            self.out.push(')');
        }
        is_hugged
    }

    /// What follows an opening bracket, on lines of its own.
    fn items(&mut self, node: &Node, indent: usize) {
        let inner = indent + INDENT;
        // Numbers, points and faces run on. Entities and the rows of a map do not.
        let is_small = |item: &Node| item.key.is_none() && item.children.iter().all(|part| part.key.is_none());
        let runs_on = node.children.iter().all(is_small)
            && node.key_text(self.text).is_none_or(|key| ["vertices", "faces", "edges", "pick"].contains(&&*key));
        (self.at, self.is_just_opened) = (node.span.start, true);
        for (index, item) in node.children.iter().enumerate() {
            let is_next = runs_on
                && index > 0
                && self.comments.first().is_none_or(|comment| comment.start > item.span.end)
                && !self.text[self.at..item.span.start].contains('\n');
            if !(is_next && self.try_line(1, |line| line.put(" ").and(line.value(item)))) {
                // Comments between a key and its value go before both.
                self.comments_before(item.span.start, inner);
                self.next_line(item.extent().start, inner);
                if let Some(key) = &item.key {
                    self.out += &self.text[key.clone()];
                    self.out += ": ";
                }
                self.value(item, inner, false);
            }
            self.out.push(',');
            self.at = item.span.end;
        }
        self.comments_before(node.span.end, inner);
        self.at = node.span.end;
        self.next_line(node.span.end, indent);
        self.out.extend(brackets(node).map(|(_, closer)| closer));
    }
}
