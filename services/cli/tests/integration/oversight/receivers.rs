//! A webhook's receiver and a mail server, on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::eventually;

#[derive(Clone, Debug, Default)]
pub struct Message {
    /// A request's path, or a mail's recipients.
    pub to: String,
    /// By lowercase name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Message {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    fn read_headers(&mut self, connection: &mut Connection) {
        let mut last = String::new();
        while let Some(line) = read_line(connection).filter(|line| !line.is_empty()) {
            let (name, value) =
                if line.starts_with([' ', '\t']) { (&*last, &*line) } else { line.split_once(": ").unwrap() };
            let name = name.to_lowercase();
            self.headers.entry(name.clone()).or_default().push_str(value);
            last = name;
        }
    }
}

type Connection = BufReader<TcpStream>;
type Received = Arc<Mutex<Vec<Message>>>;

pub struct Receiver {
    pub port: u16,
    received: Received,
}

impl Receiver {
    /// `/flaky` fails once; `/gone` and `/moved` answer as they say.
    pub fn http() -> Self {
        Self::start(|connection, received| {
            let mut message =
                Message { to: read_line(connection)?.split(' ').nth(1)?.to_owned(), ..Message::default() };
            message.read_headers(connection);
            let length = message.headers.get("content-length").map_or(0, |length| length.parse().unwrap());
            connection.by_ref().take(length).read_to_string(&mut message.body).ok()?;
            let mut received = received.lock().unwrap();
            let status = match message.to.as_str() {
                "/flaky" if received.iter().all(|earlier| earlier.to != "/flaky") => "500 Oops",
                "/gone" => "410 Gone",
                "/moved" => "307 Moved\r\nlocation: /elsewhere",
                _ => "200 OK",
            };
            received.push(message);
            say(connection, &format!("HTTP/1.1 {status}\r\ncontent-length: 0\r\nconnection: close\r\n"))
        })
    }

    pub fn smtp() -> Self {
        Self::start(|connection, received| {
            let mut message = Message::default();
            say(connection, "220 ready")?;
            loop {
                let command = read_line(connection)?;
                message.to += command.strip_prefix("RCPT TO:").unwrap_or_default();
                if command == "DATA" {
                    say(connection, "354 go on")?;
                    message.read_headers(connection);
                    // Joins the lines that quoted-printable broke.
                    while let Some(line) = read_line(connection).filter(|line| line != ".") {
                        message.body += &line.strip_suffix('=').map_or(format!("{line}\n"), str::to_owned);
                    }
                    received.lock().unwrap().push(std::mem::take(&mut message));
                }
                say(connection, if command == "QUIT" { "221 bye" } else { "250 ok" })?;
            }
        })
    }

    fn start(converse: fn(&mut Connection, &Received) -> Option<()>) -> Self {
        let (listener, received) = (TcpListener::bind("127.0.0.1:0").unwrap(), Received::default());
        let receiver = Self { port: listener.local_addr().unwrap().port(), received: received.clone() };
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                converse(&mut BufReader::new(connection), &received);
            }
        });
        receiver
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn all(&self) -> Vec<Message> {
        self.received.lock().unwrap().clone()
    }

    /// Waits for the message to `to` that has `earlier` others before it.
    pub fn nth(&self, to: &str, earlier: usize) -> Message {
        eventually(&format!("{to} has a message"), || {
            self.all().into_iter().filter(|message| message.to == to).nth(earlier)
        })
    }
}

fn read_line(connection: &mut Connection) -> Option<String> {
    let mut line = String::new();
    (connection.read_line(&mut line).ok()? > 0).then(|| line.trim_end_matches(['\r', '\n']).to_owned())
}

fn say(connection: &mut Connection, line: &str) -> Option<()> {
    connection.get_mut().write_all(format!("{line}\r\n").as_bytes()).ok()
}
