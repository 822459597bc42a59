//! WebDAV's XML: the request bodies that Homeport sends, and multistatus replies as plain data.

use homeport_core::{Error, Result};
use roxmltree::{Document, Node, ParsingOptions};

use super::client::Reply;

/// The prefixes under which names are written, and under which a reply's names are given whatever it used.
const NAMESPACES: [(&str, &str); 5] = [
    ("d", "DAV:"),
    ("c", "urn:ietf:params:xml:ns:caldav"),
    ("r", "urn:ietf:params:xml:ns:carddav"),
    ("s", "http://calendarserver.org/ns/"),
    ("a", "http://apple.com/ns/ical/"),
];
const MAX_NODES: u32 = 4_000_000;

pub struct Multistatus {
    pub responses: Vec<Response>,
    pub sync_token: Option<String>,
}

pub struct Response {
    pub href: String,
    /// Of the resource as a whole, where one is given.
    pub status: Option<u16>,
    pub has_failed_property: bool,
    /// Only those that were found.
    properties: Vec<Property>,
    /// The names of those that the server says are not set.
    unset: Vec<String>,
}

pub struct Property {
    name: String,
    pub text: String,
    /// Each element inside by name, with its `name` attribute or its text.
    inner: Vec<(String, String)>,
}

pub fn multistatus(reply: Reply) -> Result<Multistatus> {
    let reply = reply.success()?;
    let text = std::str::from_utf8(&reply.body).ok();
    let document = text.and_then(parse).filter(|document| is(&document.root_element(), "multistatus"));
    let document = document.ok_or_else(|| {
        let host = reply.url.host_str().unwrap_or_default();
        Error::invalid(format!("{host} did not answer as a DAV server does. Check the account's URL."))
            .with_code(Some(reply.status))
    })?;
    let root = document.root_element();
    let responses = children(root, "response").map(|response| {
        let (found, failed): (Vec<_>, Vec<_>) = children(response, "propstat")
            .partition(|group| status(*group).is_some_and(|status| status < 300));
        let unset = failed.iter().filter(|group| status(**group) == Some(404));
        Response {
            href: child_text(response, "href").unwrap_or_default(),
            status: status(response),
            has_failed_property: !failed.is_empty(),
            properties: found.into_iter().flat_map(properties_in).map(property).collect(),
            unset: unset.copied().flat_map(properties_in).map(prefixed).collect(),
        }
    });
    Ok(Multistatus { responses: responses.collect(), sync_token: child_text(root, "sync-token") })
}

/// The precondition that an error body names.
pub fn condition(body: &[u8]) -> Option<String> {
    let document = parse(std::str::from_utf8(body).ok()?)?;
    let error = document.descendants().find(|node| is(node, "error"))?;
    let is_standard =
        |node: &Node| NAMESPACES.iter().any(|(_, uri)| node.tag_name().namespace() == Some(uri));
    error.children().find(is_standard).map(|node| node.tag_name().name().chars().take(60).collect())
}

impl Response {
    pub fn get(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// `None` if it is absent or empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).map(|property| property.text.trim()).filter(|text| !text.is_empty())
    }

    pub fn is_unset(&self, name: &str) -> bool {
        self.unset.iter().any(|unset| unset == name)
    }

    pub fn href_in(&self, name: &str) -> Option<&str> {
        self.get(name)?.all("d:href").next()
    }

    pub fn is_a(&self, kind: &str) -> bool {
        self.get("d:resourcetype").is_some_and(|kinds| kinds.has(kind))
    }
}

impl Property {
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.inner.iter().filter(move |(found, _)| found == name).map(|(_, value)| value.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.inner.iter().any(|(found, _)| found == name)
    }
}

pub fn request(root: &str, content: &str) -> String {
    let declarations = NAMESPACES.map(|(prefix, uri)| format!(r#" xmlns:{prefix}="{uri}""#)).concat();
    format!(r#"<?xml version="1.0" encoding="utf-8"?><{root}{declarations}>{content}</{root}>"#)
}

pub fn properties(names: &[&str]) -> String {
    format!("<d:prop>{}</d:prop>", names.iter().map(|name| format!("<{name}/>")).collect::<String>())
}

pub fn element(name: &str, text: &str) -> String {
    let text = text.replace(|c: char| c.is_ascii_control() && !matches!(c, '\n' | '\t'), " ");
    format!("<{name}>{}</{name}>", html_escape::encode_text(&text))
}

fn parse(text: &str) -> Option<Document<'_>> {
    Document::parse_with_options(text, ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() })
        .ok()
}

fn properties_in<'a, 'i>(propstat: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    children(propstat, "prop").flat_map(|list| list.children()).filter(Node::is_element)
}

fn property(node: Node) -> Property {
    let inner = node.descendants().skip(1).filter(Node::is_element);
    let value = |node: Node| node.attribute("name").or(node.text()).unwrap_or_default().trim().to_owned();
    Property {
        name: prefixed(node),
        text: node.children().filter(Node::is_text).filter_map(|text| text.text()).collect(),
        inner: inner.map(|node| (prefixed(node), value(node))).collect(),
    }
}

fn prefixed(node: Node) -> String {
    let known = NAMESPACES.iter().find(|(_, uri)| node.tag_name().namespace() == Some(uri));
    format!("{}:{}", known.map_or("", |(prefix, _)| prefix), node.tag_name().name())
}

fn is(node: &Node, name: &str) -> bool {
    node.has_tag_name(("DAV:", name))
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| is(child, name))
}

fn child_text(node: Node, name: &'static str) -> Option<String> {
    Some(children(node, name).next()?.text()?.trim().to_owned())
}

fn status(node: Node) -> Option<u16> {
    child_text(node, "status")?.split_whitespace().nth(1)?.parse().ok()
}
