//! An event, to-do, alarm or zone as the lines that make it up. Edits touch only the lines that they name.

use super::line::{Line, escape, stored_lines};

/// Real files nest an alarm's place in an alarm in an event, and no deeper.
const MAX_DEPTH: usize = 8;

#[derive(Debug, Clone)]
pub struct Component {
    begin: Line,
    nodes: Vec<Node>,
    end: Line,
    /// Where it stood in the stored text, if it was read from there.
    pub offset: Option<usize>,
}

#[derive(Debug, Clone)]
enum Node {
    Line(Line),
    Child(Component),
}

impl Component {
    /// `None` if it does not end, or nests too deeply.
    pub fn read(bytes: &[u8]) -> Option<Component> {
        let mut lines = stored_lines(bytes).map(|(_, stored)| Line::read(stored));
        Component::read_rest(lines.next()?, &mut lines, 1)
    }

    fn read_rest(begin: Line, lines: &mut impl Iterator<Item = Line>, depth: usize) -> Option<Component> {
        if depth > MAX_DEPTH {
            return None;
        }
        let mut nodes = Vec::with_capacity(16);
        loop {
            let line = lines.next()?;
            if line.is("END") && line.value().eq_ignore_ascii_case(begin.value()) {
                return Some(Component { begin, nodes, end: line, offset: None });
            }
            nodes.push(match line.is("BEGIN") {
                true => Node::Child(Component::read_rest(line, lines, depth + 1)?),
                false => Node::Line(line),
            });
        }
    }

    pub fn new(kind: &str) -> Component {
        Component {
            begin: Line::new("BEGIN", kind),
            nodes: Vec::new(),
            end: Line::new("END", kind),
            offset: None,
        }
    }

    /// The same lines, as a component that is in no file yet.
    pub fn copy(&self) -> Component {
        Component { offset: None, ..self.clone() }
    }

    pub fn is(&self, kind: &str) -> bool {
        self.begin.value().eq_ignore_ascii_case(kind)
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.nodes.iter().filter_map(|node| if let Node::Line(line) = node { Some(line) } else { None })
    }

    pub fn children(&self) -> impl Iterator<Item = &Component> {
        self.nodes.iter().filter_map(|node| if let Node::Child(child) = node { Some(child) } else { None })
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Component> {
        self.nodes
            .iter_mut()
            .filter_map(|node| if let Node::Child(child) = node { Some(child) } else { None })
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Line> {
        self.lines().filter(move |line| line.is(name))
    }

    pub fn line(&self, name: &str) -> Option<&Line> {
        self.lines().find(|line| line.is(name))
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.line(name).map(Line::value).filter(|value| !value.is_empty())
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.value(name).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.line(name).map(Line::text).filter(|text| !text.is_empty())
    }

    /// Properties go before any child, as the grammar asks.
    pub fn add(&mut self, line: Line) {
        let position = self.nodes.iter().position(|node| matches!(node, Node::Child(_)));
        self.nodes.insert(position.unwrap_or(self.nodes.len()), Node::Line(line));
    }

    /// Makes this the only line of its name.
    pub fn set(&mut self, line: Line) {
        let name = line.name().to_owned();
        let mut pending = Some(line);
        self.rewrite(&name, |_| pending.take());
        if let Some(line) = pending {
            self.add(line);
        }
    }

    pub fn set_value(&mut self, name: &str, value: &str) {
        self.set(Line::new(name, value));
    }

    /// Keeps the line's parameters, such as its language.
    pub fn set_text(&mut self, name: &str, text: &str) {
        match self.line(name) {
            Some(line) if line.text() == text => {}
            Some(line) => self.set(line.with_value(&escape(text)).with_parameter("ALTREP", None)),
            None => self.add(Line::of_text(name, text)),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.rewrite(name, |_| None);
    }

    /// Replaces or drops each line of this name. One that comes back saying the same keeps its bytes.
    pub fn rewrite(&mut self, name: &str, mut change: impl FnMut(&Line) -> Option<Line>) {
        self.nodes.retain_mut(|node| match node {
            Node::Line(line) if line.is(name) => {
                let Some(changed) = change(line) else { return false };
                if !changed.says_the_same_as(line) {
                    *line = changed;
                }
                true
            }
            _ => true,
        });
    }

    pub fn add_child(&mut self, child: Component) {
        self.nodes.push(Node::Child(child));
    }

    pub fn retain_children(&mut self, mut keep: impl FnMut(&Component) -> bool) {
        self.nodes.retain(|node| if let Node::Child(child) = node { keep(child) } else { true });
    }

    pub fn write(&self, ending: &str, out: &mut Vec<u8>) {
        self.begin.write(ending, out);
        for node in &self.nodes {
            match node {
                Node::Line(line) => line.write(ending, out),
                Node::Child(child) => child.write(ending, out),
            }
        }
        self.end.write(ending, out);
    }
}
