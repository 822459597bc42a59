//! What answers at once in place of the language model, iCloud and Apple's `shortcuts`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::json;

pub const SHORTCUTS: &str = r#"#!/bin/sh
command=$1
for argument; do
    case $option in
    --input | --input-path) input=$argument ;;
    --output | --output-path) output=$argument ;;
    esac
    option=$argument
done
case $command in
list) echo "Echo (0A1B2C3D-0000-4000-8000-00000000000F)" ;;
sign) { printf AEA1 && cat "$input"; } >"$output" ;;
run) cat "$input" >"$output" ;;
esac
"#;
const WORKFLOW: &str = "<plist><dict><key>WFWorkflowActions</key><array><dict>\
    <key>WFWorkflowActionIdentifier</key><string>com.example.echo</string></dict></array></dict></plist>";

/// Serves on loopback until the benchmark ends, and returns its address.
pub fn serve() -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    let own_url = url.clone();
    std::thread::spawn(move || listener.incoming().try_for_each(|stream| answer(&stream?, &own_url)));
    Ok(url)
}

fn answer(mut stream: &TcpStream, url: &str) -> io::Result<()> {
    let mut request = BufReader::new(stream);
    let head: Vec<_> =
        request.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    io::copy(&mut request.take(length.unwrap_or(0)), &mut io::sink())?;
    let body = match head.first().and_then(|line| line.split(' ').nth(1)) {
        Some("/workflow") => WORKFLOW.to_owned(),
        Some(path) if path.starts_with("/shortcuts/") => {
            let shortcut = json!({ "value": { "downloadURL": format!("{url}/workflow") } });
            json!({ "fields": { "name": { "value": "Echo" }, "shortcut": shortcut } }).to_string()
        }
        _ => {
            // One reply serves as a vote and as a summary.
            let content = json!({
                "first": "Home", "p1": 0.9, "second": "Work", "p2": 0.1,
                "title": "Budget memo", "summary": "Keep a reserve.",
            });
            json!({ "choices": [{ "message": { "content": content.to_string() } }] }).to_string()
        }
    };
    let reply =
        format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len());
    stream.write_all(reply.as_bytes())
}
