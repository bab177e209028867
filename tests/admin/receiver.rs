//! An endpoint for webhooks, on loopback. The test answers each request itself.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;
use serde_json::Value;

use super::text;
use crate::support::{Annal, PATIENCE, eventually, parse};

pub struct Receiver {
    listener: TcpListener,
    pub url: String,
    pub secret: String,
}

pub struct Delivery {
    pub id: String,
    pub row: Value,
    stream: TcpStream,
}

impl Receiver {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { url: format!("http://{}/hook", listener.local_addr().unwrap()), listener, secret: String::new() }
    }

    pub fn added_to(annal: &Annal, flags: &[&str]) -> Self {
        let receiver = Self::new();
        let added = annal.json(&[&["webhook", "add", &receiver.url], flags].concat());
        Self { secret: text(&added["secret"]), ..receiver }
    }

    /// Waits for a request, and checks its signature and envelope.
    #[track_caller]
    pub fn next(&self) -> Delivery {
        let (stream, _) = eventually(|| self.listener.accept().ok());
        stream.set_nonblocking(false).and_then(|()| stream.set_read_timeout(Some(PATIENCE))).unwrap();
        let mut reader = BufReader::new(&stream);
        let head = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let headers: HashMap<_, _> = head
            .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned())))
            .collect();
        let mut body = String::new();
        reader.take(headers["content-length"].parse().unwrap()).read_to_string(&mut body).unwrap();

        let (id, seconds) = (headers["webhook-id"].clone(), &headers["webhook-timestamp"]);
        let decode = |text: &str, prefix| BASE64_STANDARD.decode(text.strip_prefix(prefix).unwrap()).unwrap();
        let key = hmac::Key::new(hmac::HMAC_SHA256, &decode(&self.secret, "whsec_"));
        let signed = format!("{id}.{seconds}.{body}");
        hmac::verify(&key, signed.as_bytes(), &decode(&headers["webhook-signature"], "v1,")).unwrap();
        assert!(seconds.parse::<u64>().unwrap().abs_diff(super::now_ms() / 1000) < 300);
        let payload = parse(&body);
        let row = payload["data"].clone();
        assert_eq!((&payload["type"], &payload["timestamp"]), (&row["kind"], &row["time"]));
        Delivery { id, row, stream }
    }

    /// The rows of the next requests, each of which it accepts.
    #[track_caller]
    pub fn accept(&self, count: usize) -> Vec<Value> {
        (0..count).map(|_| self.next().answer("204 No Content")).collect()
    }

    pub fn is_idle(&self) -> bool {
        self.listener.accept().is_err()
    }
}

impl Delivery {
    /// Headers may follow the status.
    pub fn answer(mut self, status: &str) -> Value {
        write!(self.stream, "HTTP/1.1 {status}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
        self.row
    }
}
