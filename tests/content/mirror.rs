//! Mirrors that are built from the feed alone, under concurrent writers and restarts.

use std::collections::BTreeMap;

use super::*;

struct Mirror {
    /// The same filter, as `changes` and as `find` take it.
    filter: Value,
    query: Value,
    since: Value,
    /// By id: the address, digest and title.
    posts: BTreeMap<String, [Value; 3]>,
}

impl Mirror {
    fn catch_up(&mut self, client: &Client) {
        let is_live = self.filter["state"] == "published";
        loop {
            let mut reply =
                client.call("changes", with(self.filter.clone(), json!({"since": self.since, "diff": true})));
            for row in reply["changes"].as_array().unwrap() {
                let (id, kind) = (row["id"].as_str().unwrap().to_owned(), row["kind"].as_str().unwrap());
                match kind.strip_prefix("post.") {
                    None => {}
                    Some("published" | "unpublished") if !is_live => {}
                    Some("deleted" | "unpublished") => drop(self.posts.remove(&id)),
                    Some(_) if row["left"] == true => drop(self.posts.remove(&id)),
                    Some(_) => {
                        let title = row["diff"]
                            .get("title")
                            .map_or_else(|| self.posts[&id][2].clone(), |title| title["to"].clone());
                        self.posts.insert(id, [row["address"].clone(), row["digest"].clone(), title]);
                    }
                }
            }
            self.since = reply["cursor"].take();
            if reply["more"] == false {
                return;
            }
        }
    }

    fn check(&self, client: &Client) {
        let found =
            client.call("find", with(self.query.clone(), json!({"at": self.since, "limit": 1000})))["items"].take();
        let entry = |item: &Value| {
            (item["id"].as_str().unwrap().to_owned(), ["address", "digest", "title"].map(|name| item[name].clone()))
        };
        assert_eq!(self.posts, found.as_array().unwrap().iter().map(entry).collect(), "{}", self.filter);
    }
}

/// Whatever is refused simply does not happen.
fn churn(client: &Client, mut seed: u64) {
    let mut pick = |count: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) % count
    };
    for step in 0..60 {
        let [site, other] = [pick(2), pick(2)].map(|site| ["s", "t"][site as usize]);
        let [post, to] = [site, other].map(|site| format!("post:{site}/{}", pick(6)));
        let [folder, target] =
            [site, other].map(|site| format!("folder:{site}/{}", ["x", "y", "x/z"][pick(3) as usize]));
        let fresh = json!({"type": (["Page", "Note"][pick(2) as usize]), "locale": (["en", "fr"][pick(2) as usize]), "folder": folder});
        let op = match pick(16) {
            0..6 => with(with(op("post.upsert", &post), fresh), json!({"data": {"title": format!("Title {step}")}})),
            6..9 => op("post.publish", &post),
            9 => op("post.unpublish", &post),
            10 | 11 => with(op("post.move", &post), json!({"to": to, "folder": target})),
            12 => op("post.delete", &post),
            13 => op("post.restore", &post),
            14 => with(op("folder.move", &folder), json!({"to": target})),
            _ => op(["folder.delete", "folder.restore"][pick(2) as usize], &folder),
        };
        let reply = client.try_call("write", json!({"ops": [forced(op)]}));
        assert!(reply.status < 500, "{reply:?}");
        if reply.status == 428 {
            client.try_call("write", reply.problem()["example"].take());
        }
    }
}

#[test]
fn a_mirror_equals_a_fresh_query_for_every_filter_and_page_size() {
    let mut world = World::new();
    let note = with(op("type.upsert", "type:Note"), json!({"data": {"fields": [{"name": "title"}]}}));
    world.agent.write(json!([op("site.upsert", "site:t"), note]));
    let mut mirrors = Vec::new();
    for filter in [
        json!({}),
        json!({"site": "t"}),
        json!({"type": "Note"}),
        json!({"locale": "fr"}),
        json!({"address": "folder:s/x"}),
    ] {
        for (state, net) in [("draft", false), ("draft", true), ("published", false), ("published", true)] {
            let query = filter.get("address").map_or(filter.clone(), |folder| json!({"folder": folder}));
            let limit = [1, 2, 7][mirrors.len() % 3];
            let filter = with(filter.clone(), json!({"state": state, "net": net, "limit": limit}));
            mirrors.push(Mirror {
                filter,
                query: with(query, json!({"state": state})),
                since: json!("start"),
                posts: BTreeMap::new(),
            });
        }
    }
    for round in 0..4 {
        world.agent.write(json!([op("folder.upsert", "folder:s/x")]));
        std::thread::scope(|scope| {
            scope.spawn(|| churn(&world.agent, round));
            scope.spawn(|| churn(&world.maria, round + 100));
            mirrors.iter_mut().for_each(|mirror| mirror.catch_up(&world.drafter));
        });
        world = world.restart(|| ());
        world.agent.write(json!([op("folder.upsert", "folder:s/x")]));
        for mirror in &mut mirrors {
            mirror.catch_up(&world.drafter);
            mirror.check(&world.drafter);
        }
    }
    assert!(mirrors[0].posts.len() > 3);
}
