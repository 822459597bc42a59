//! A scripted HTTP server, which can also pass requests on to a real one.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// Returns the raw bytes to answer with. None at all drops the connection.
type Script = Arc<dyn Fn(&Request) -> Vec<u8> + Send + Sync>;

pub struct Stub {
    pub url: String,
    script: Arc<Mutex<Script>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Stub {
    pub fn start(script: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let stub = Self { url, script: Arc::new(Mutex::new(Arc::new(script))), requests: Arc::default() };
        let (script, requests) = (Arc::clone(&stub.script), Arc::clone(&stub.requests));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = Request::read(&stream) else { continue };
                requests.lock().unwrap().push(request.clone());
                let script = Arc::clone(&script.lock().unwrap());
                std::thread::spawn(move || stream.write_all(&script(&request)));
            }
        });
        stub
    }

    pub fn follow(&self, script: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) {
        *self.script.lock().unwrap() = Arc::new(script);
    }

    pub fn count(&self, matches: impl Fn(&Request) -> bool) -> usize {
        self.requests.lock().unwrap().iter().filter(|request| matches(request)).count()
    }
}

impl Request {
    fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let head: Vec<String> = head.collect();
        let mut words = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(str::to_owned);
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers: BTreeMap<_, _> =
            headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let body = io::read_to_string(reader.take(length))?;
        Ok(Self { method: words.next().unwrap(), path: words.next().unwrap(), headers, body })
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

pub fn reply(status: u16, headers: &str, body: &str) -> Vec<u8> {
    format!(
        "HTTP/1.1 {status} -\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .into()
}
