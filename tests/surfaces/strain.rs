//! Clients that are slow, stalled or too large, and a server that stops under them.

use std::io::{Read, Write};
use std::net::TcpStream;

use annal::limits::REQUEST_BYTES;
use serde_json::json;

use super::{key_of, served, titled, upsert};
use crate::support::{PATIENCE, Server, eventually};

fn connect(server: &Server) -> std::io::Result<TcpStream> {
    TcpStream::connect(server.url.trim_start_matches("http://"))
}

/// Sends a `write` up to where its body would begin.
fn begin_write(server: &Server, headers: &str) -> TcpStream {
    let mut stream = connect(server).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let key = key_of(server);
    write!(stream, "POST /api/v2/agent/write HTTP/1.1\r\nHost: localhost\r\nKey: {key}\r\n{headers}\r\n\r\n").unwrap();
    stream
}

fn rest_of(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn a_body_past_the_limit_is_refused_however_it_is_sent() {
    let (annal, server, agent) = served();
    let announced = begin_write(&server, &format!("Content-Length: {}", REQUEST_BYTES + 1));
    assert!(rest_of(announced).contains("\"too-large\""));

    let body = vec![b' '; REQUEST_BYTES + 1];
    let mut chunked = begin_write(&server, "Transfer-Encoding: chunked\r\nConnection: close");
    chunked.write_all(&[format!("{:x}\r\n", body.len()).as_bytes(), &body, b"\r\n0\r\n\r\n"].concat()).unwrap();
    assert!(rest_of(chunked).contains("\"too-large\""));

    let proxy = annal.serve(&[]);
    for client in [&agent, &proxy.client(key_of(&server))] {
        for path in ["/api/v2/agent/write", "/mcp"] {
            assert_eq!(client.send("POST", path, &body).unwrap().problem()["code"], "too-large");
        }
    }
    assert_eq!(annal.run_with_input(&["write", "-", "--json"], &body).problem()["code"], "too-large");
}

#[test]
fn large_requests_are_shed_while_small_ones_pass() {
    let (_annal, server, agent) = served();
    let unfinished = [(); 2].map(|()| {
        let mut stream = begin_write(&server, &format!("Content-Length: {REQUEST_BYTES}"));
        stream.write_all(&vec![b' '; REQUEST_BYTES - 1]).unwrap();
        stream
    });
    // The system's buffers hold less than this of the two bodies, so the server has counted the rest.
    let large = format!("{{}}{}", " ".repeat(REQUEST_BYTES / 2));
    let shed = agent.post("/api/v2/agent/find", &large);
    assert_eq!((&shed.problem()["code"], shed.header("retry-after")), (&json!("overloaded"), "1"));
    agent.call("write", titled("a"));
    drop(unfinished);
    eventually(|| (agent.post("/api/v2/agent/find", &large).status == 200).then_some(()));
}

#[test]
fn stalled_clients_delay_nobody() {
    let (_annal, server, agent) = served();
    let _silent: Vec<_> =
        (0..20).map(|_| (connect(&server).unwrap(), begin_write(&server, "Content-Length: 9"))).collect();
    let path = "/api/v2/agent/changes?since=start&diff=true&type=Page";
    let (_unread, heard) = (agent.events(path), agent.events(path));
    // Together more than a connection's buffers hold.
    for post in 0..12 {
        agent.call("write", upsert(&post.to_string(), json!({"body": "x".repeat(1 << 20)})));
    }
    assert_eq!(heard.filter(|line| line.contains("post.created")).take(12).count(), 12);
}

#[test]
fn sigterm_finishes_the_request_under_way_and_ends_streams() {
    let (annal, mut server, agent) = served();
    let (stream, body) = (agent.events("/api/v2/agent/changes"), titled("a").to_string());
    let mut writing = begin_write(&server, &format!("Content-Length: {}\r\nExpect: 100-continue", body.len()));
    writing.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

    server.process.signal("TERM");
    stream.for_each(drop);
    eventually(|| connect(&server).err());
    writing.write_all(body.as_bytes()).unwrap();
    assert!(rest_of(writing).contains("\"committed\":true"));
    assert!(server.process.wait().success());
    assert_eq!(annal.json(&["read", "post:docs/a"])["items"][0]["data"]["title"], "a");
}
