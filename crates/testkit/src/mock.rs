//! A scripted HTTP server on loopback, which can also pass requests on to a real one.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// Returns the raw bytes to answer with. None at all drops the connection.
type Script = Box<dyn FnMut(&Request) -> Vec<u8> + Send>;

/// Answers one request at a time, until the process ends.
pub struct Server {
    pub url: String,
    script: Arc<Mutex<Script>>,
    seen: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Server {
    pub fn start(script: impl FnMut(&Request) -> Vec<u8> + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Server { url, script: Arc::new(Mutex::new(Box::new(script))), seen: Arc::default() };
        let (script, seen) = (Arc::clone(&server.script), Arc::clone(&server.seen));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = Request::read(&stream) else { continue };
                seen.lock().unwrap().push(request.clone());
                let answer = script.lock().unwrap()(&request);
                let _ = stream.write_all(&answer);
            }
        });
        server
    }

    /// Replaces the script.
    pub fn follow(&self, script: impl FnMut(&Request) -> Vec<u8> + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }

    pub fn count(&self, matches: impl Fn(&Request) -> bool) -> usize {
        self.seen.lock().unwrap().iter().filter(|request| matches(request)).count()
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Option<Request> {
        let mut reader = BufReader::new(stream);
        let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let head: Vec<String> = head.collect();
        let mut words = head.first()?.split(' ').map(str::to_owned);
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers: BTreeMap<_, _> =
            headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let body = io::read_to_string(reader.take(length)).ok()?;
        Some(Request { method: words.next()?, path: words.next()?, headers, body })
    }

    /// The raw answer of the server on that port, or nothing if it is down.
    pub fn send_to(&self, port: u16) -> Vec<u8> {
        let Self { method, path, headers, body } = self;
        let kept =
            headers.iter().filter(|(name, _)| !matches!(name.as_str(), "content-length" | "accept-encoding"));
        let headers: String = kept.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut answer = Vec::new();
        if let Ok(mut stream) = TcpStream::connect(("127.0.0.1", port)) {
            let request =
                format!("{method} {path} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
            let _ = stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_end(&mut answer));
        }
        answer
    }
}

/// What a language model's endpoint answers.
pub fn completion(content: &str) -> Vec<u8> {
    response(200, serde_json::json!({ "choices": [{ "message": { "content": content } }] }).to_string())
}

pub fn response(status: u16, body: impl AsRef<[u8]>) -> Vec<u8> {
    response_with(status, "", body)
}

/// Each line of `headers` ends in CRLF.
pub fn response_with(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let body = body.as_ref();
    let head = format!(
        "HTTP/1.1 {status} -\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}
