//! A mail server on loopback that delivers nothing and keeps what it is given.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct Sink {
    pub port: u16,
    mails: Arc<Mutex<Vec<Mail>>>,
}

#[derive(Debug)]
pub struct Mail {
    pub to: String,
    /// Headers and body, with LF between the lines.
    pub text: String,
}

impl Sink {
    pub fn start() -> Sink {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let sink = Sink { port: listener.local_addr().unwrap().port(), mails: Arc::default() };
        let mails = Arc::clone(&sink.mails);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mails = Arc::clone(&mails);
                std::thread::spawn(move || converse(&stream, &mails));
            }
        });
        sink
    }

    /// What arrived since the last call, once for each recipient.
    pub fn take(&self) -> Vec<Mail> {
        std::mem::take(&mut self.mails.lock().unwrap())
    }
}

fn converse(mut stream: &TcpStream, mails: &Mutex<Vec<Mail>>) -> io::Result<()> {
    let (mut lines, mut recipients) = (BufReader::new(stream).lines().map_while(Result::ok), Vec::new());
    stream.write_all(b"220 sink\r\n")?;
    while let Some(line) = lines.next() {
        match line.get(..4).unwrap_or_default().to_uppercase().as_str() {
            "RCPT" => recipients.extend(line.split(['<', '>']).nth(1).map(str::to_owned)),
            "DATA" => {
                stream.write_all(b"354 go on\r\n")?;
                let text = lines.by_ref().take_while(|line| line != ".").collect::<Vec<_>>().join("\n");
                mails.lock().unwrap().extend(recipients.drain(..).map(|to| Mail { to, text: text.clone() }));
            }
            "QUIT" => return stream.write_all(b"221 bye\r\n"),
            _ => {}
        }
        stream.write_all(b"250 ok\r\n")?;
    }
    Ok(())
}
