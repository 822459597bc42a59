//! A real `llama-server` on loopback, with the small model that `.ci/setup/llama.sh` makes.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::required_variable;

pub struct Llama {
    pub url: String,
    child: Child,
}

impl Llama {
    pub fn start() -> Llama {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let child = Command::new(required_variable("LLAMA_SERVER"))
            .args(["-m", &required_variable("LLAMA_MODEL"), "--host", "127.0.0.1", "--port", &port])
            .args(["-c", "2048", "-t", "1", "-np", "1", "--seed", "1"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut llama = Llama { url: format!("http://127.0.0.1:{port}/v1/chat/completions"), child };
        let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
        for _ in 0..1200 {
            assert!(llama.child.try_wait().unwrap().is_none(), "llama-server ended");
            if agent.get(format!("http://127.0.0.1:{port}/health")).call().is_ok() {
                return llama;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        panic!("llama-server did not become ready");
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
