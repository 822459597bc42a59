//! A loopback proxy that treats requests as `tailscale serve` does those of one device.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use homeport_testkit::Daemon;

use crate::clients::{LOGIN, PHONE, PREFIX};

pub struct Proxy {
    pub url: String,
    target: Arc<Mutex<Option<String>>>,
}

impl Proxy {
    pub fn start(daemon: &Daemon) -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let proxy = Proxy { url, target: Arc::default() };
        proxy.point_at(Some(daemon));
        let target = Arc::clone(&proxy.target);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let target = target.lock().unwrap().clone();
                std::thread::spawn(move || connect(client, target));
            }
        });
        proxy
    }

    /// With no daemon, requests get 502.
    pub fn point_at(&self, daemon: Option<&Daemon>) {
        let address = daemon.map(|daemon| daemon.url.split('/').nth(2).unwrap().to_owned());
        *self.target.lock().unwrap() = address;
    }
}

/// Replies pass as they come, and when either side hangs up, so does the proxy.
fn connect(mut client: TcpStream, target: Option<String>) -> io::Result<()> {
    let own_address = client.local_addr()?.to_string();
    let mut requests = BufReader::new(client.try_clone()?);
    let Some(target) = target else {
        next_request(&mut requests, &own_address)?;
        return client
            .write_all(b"HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    };
    let mut daemon = TcpStream::connect(target)?;
    let mut replies = daemon.try_clone()?;
    client.set_nodelay(true)?;
    std::thread::spawn(move || {
        let _ = io::copy(&mut replies, &mut client);
        client.shutdown(Shutdown::Both)
    });
    while next_request(&mut requests, &own_address).and_then(|request| daemon.write_all(&request)).is_ok() {}
    daemon.shutdown(Shutdown::Both)
}

/// The next request, as the daemon is to get it.
pub fn next_request(input: &mut impl BufRead, own_address: &str) -> io::Result<Vec<u8>> {
    let mut lines = input.lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut head = vec![first.replacen(" /", &format!(" /{PREFIX}/"), 1)];
    let mut length = 0;
    for line in lines {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        match (name.to_ascii_lowercase().as_str(), value.trim()) {
            // A client of the real thing would have used the machine's name. Any other Host passes unverified.
            ("host", host) => {
                let host = if host == own_address { "mac.example.ts.net" } else { host };
                head.extend([format!("Host: {host}"), format!("X-Forwarded-Host: {host}")]);
            }
            ("content-length", bytes) => {
                length = bytes.parse().unwrap();
                head.push(line);
            }
            ("transfer-encoding", _) => panic!("this proxy does not take chunked requests"),
            (name, _) if name.starts_with("x-forwarded-") || name.starts_with("tailscale-") => {}
            _ => head.push(line),
        }
    }
    head.extend([
        format!("X-Forwarded-For: {PHONE}"),
        "X-Forwarded-Proto: https".to_owned(),
        format!("Tailscale-User-Login: {LOGIN}"),
        "Tailscale-User-Name: =?utf-8?q?Ana_Concei=C3=A7=C3=A3o?=".to_owned(),
    ]);
    let mut request = (head.join("\r\n") + "\r\n\r\n").into_bytes();
    input.take(length).read_to_end(&mut request)?;
    Ok(request)
}
