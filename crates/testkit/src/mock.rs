//! A scripted HTTP server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Request {
    /// The path and query.
    pub target: String,
    /// In lower case.
    pub head: String,
    pub body: String,
}

pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(mut answer: impl FnMut(&Request) -> Vec<u8> + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Server { url: format!("http://{}", listener.local_addr().unwrap()), seen: Arc::default() };
        let seen = server.seen.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let (mut stream, mut head, mut body) =
                    (BufReader::new(stream.unwrap()), String::new(), String::new());
                while stream.read_line(&mut head).is_ok_and(|read| read > 2) {}
                let Some(target) = head.split(' ').nth(1).map(str::to_owned) else { continue };
                let head = head.to_lowercase();
                let length =
                    head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
                let request = Request { target, head, body };
                seen.lock().unwrap().push(request.clone());
                let _ = stream.get_mut().write_all(&answer(&request));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}

pub fn response(status: u16, body: impl AsRef<[u8]>) -> Vec<u8> {
    response_with(status, "", body.as_ref())
}

pub fn redirect(location: &str) -> Vec<u8> {
    response_with(302, &format!("Location: {location}\r\n"), &[])
}

fn response_with(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 {status} -\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}
