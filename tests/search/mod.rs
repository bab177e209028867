//! `find` with `q` and `like`, and the index behind it.

mod index;
mod model;
mod queries;

use serde_json::{Value, json};

use crate::support::{Annal, Client, Server};

/// A served store with the sites `s` and `t` and the types `Note` and `Memo`.
struct Notes {
    server: Server,
    agent: Client,
    annal: Annal,
}

impl Notes {
    fn new() -> Self {
        let annal = Annal::new();
        let (key, server) = (annal.key("bot", &["--may-publish"]), annal.serve(&[]));
        let notes = Self { agent: server.client(&key), server, annal };
        let sites = ["site:s", "site:t"].map(|address| json!({"op": "site.upsert", "address": address}));
        notes.write(sites.into_iter().chain(["Note", "Memo"].map(|name| define(name, "Title", "body"))));
        notes
    }

    /// Confirms whatever needs it.
    fn write(&self, ops: impl IntoIterator<Item = Value>) {
        let mut batch = json!({"ops": Vec::from_iter(ops)});
        let reply = self.agent.try_call("write", batch.clone());
        if reply.status != 200 {
            batch["confirm"] = reply.problem()["confirm"].take();
            self.agent.call("write", batch);
        }
    }

    fn find(&self, arguments: Value) -> Vec<String> {
        names(&self.agent.call("find", arguments))
    }

    fn drafts(&self, q: &str) -> Vec<String> {
        self.find(json!({"q": q, "limit": 1000}))
    }

    fn live(&self, word: &str) -> Vec<String> {
        names(&self.server.visitor().get(&format!("/api/v2/cda/s?q={word}")).ok())
    }
}

fn define(name: &str, first: &str, second: &str) -> Value {
    let fields = json!([
        {"name": first, "kind": "text"}, {"name": second, "kind": "markdown"}, {"name": "extra", "kind": "json"},
    ]);
    json!({"op": "type.upsert", "address": format!("type:{name}"), "data": {"fields": fields}})
}

fn note(name: &str, title: &str, body: &str) -> Value {
    let data = json!({"Title": title, "body": body});
    json!({"op": "post.upsert", "address": format!("post:s/{name}"), "type": "Note", "data": data, "expect": "any"})
}

fn op(verb: &str, name: &str) -> Value {
    json!({"op": format!("post.{verb}"), "address": format!("post:s/{name}")})
}

/// The last segment of each item's address.
fn names(reply: &Value) -> Vec<String> {
    let name = |item: &Value| item["address"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    reply["items"].as_array().unwrap().iter().map(name).collect()
}
