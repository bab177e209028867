use serde_json::{Value, json};

use super::{head, served, titled};
use crate::support::{Process, parse};

/// Checks that the event's id is its row's cursor.
fn next_change(lines: &mut impl Iterator<Item = String>) -> Value {
    let mut id = String::new();
    for line in lines {
        match line.split_once(": ") {
            Some(("id", cursor)) => id = cursor.to_owned(),
            Some(("data", row)) => {
                assert_eq!(parse(row)["cursor"], id);
                return parse(row);
            }
            _ => assert!(line.is_empty() || line.starts_with(':'), "{line}"),
        }
    }
    panic!("the stream ended");
}

#[test]
fn a_stream_resumes_from_its_last_event_on_any_server() {
    let (annal, server, agent) = served();
    let since = head(&annal);
    let path = format!("/api/v2/agent/changes?since={since}&site=docs");
    let mut stream = agent.events(&path);
    assert_eq!(stream.next().unwrap(), format!("id: {since}"));
    agent.call("write", titled("a"));
    agent.call("write", titled("b"));
    let first = next_change(&mut stream);
    assert_eq!(first, agent.call("changes", json!({"since": since}))["changes"][0]);

    let proxy = annal.serve(&[]);
    let resuming = proxy.client(super::key_of(&server)).with_header("Last-Event-ID", first["cursor"].as_str().unwrap());
    let mut resumed = resuming.events(&path);
    assert_eq!(next_change(&mut resumed)["address"], "post:docs/b");
    proxy.stop();
    assert_eq!(resumed.filter(|line| line.starts_with("data:")).count(), 0);
}

#[test]
fn a_stream_is_refused_as_any_call_is() {
    let (_annal, _server, agent) = served();
    let streaming = agent.with_header("Accept", "text/event-stream");
    let foreign = streaming.with_header("Last-Event-ID", "1-0000000000000000");
    assert_eq!(foreign.get("/api/v2/agent/changes").problem()["code"], "cursor-diverged");
    assert_eq!(streaming.get("/api/v2/agent/changes?colour=red").problem()["code"], "invalid-arguments");
}

#[test]
fn a_revoked_key_hears_no_more() {
    let (annal, _server, agent) = served();
    let stream = agent.events(&format!("/api/v2/agent/changes?since={}&site=docs", head(&annal)));
    annal.json(&["key", "revoke", "agent"]);
    annal.call("write", titled("a"));
    assert_eq!(stream.filter(|line| line.starts_with("data:")).count(), 0);
}

#[test]
fn follow_misses_nothing_when_the_holder_changes() {
    let (annal, server, agent) = served();
    let mut follow = Process::start(annal.command(&["changes", "--follow", "--json", "--since", &head(&annal)]));
    agent.call("write", titled("a"));
    assert_eq!(parse(&follow.read_line())["address"], "post:docs/a");
    server.kill();
    for slug in ["b", "c"] {
        annal.call("write", titled(slug));
        assert_eq!(parse(&follow.read_line())["address"], format!("post:docs/{slug}"));
    }
    follow.signal("INT");
    assert!(follow.wait().success());
}
