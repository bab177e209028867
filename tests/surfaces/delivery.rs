use serde_json::json;

use super::{column, served, titled, upsert};

#[test]
fn an_etag_holds_until_another_version_is_published() {
    let (annal, server, _) = served();
    let (visitor, path) = (server.visitor(), "/api/v2/cda/docs/caf%C3%A9");
    annal.call("write", titled("café"));
    assert_eq!(visitor.get(path).problem()["code"], "not-found");
    annal.json(&["publish", "post:docs/café"]);
    let first = visitor.get(path);
    assert_eq!(first.ok()["data"]["title"], "café");
    assert_eq!(first.header("cache-control"), "public, no-cache");
    assert_eq!(column(&visitor.get("/api/v2/cda/docs?type=Page").ok()["items"], "address"), ["post:docs/café"]);

    let cache = visitor.with_header("If-None-Match", &format!("\"other\", W/{}", first.header("etag")));
    annal.call("write", upsert("café", json!({"title": "Second"})));
    let unchanged = cache.get(path);
    assert_eq!((unchanged.status, unchanged.header("etag"), &*unchanged.body), (304, first.header("etag"), ""));
    annal.json(&["publish", "post:docs/café"]);
    assert_eq!(cache.get(path).ok()["data"]["title"], "Second");
}

#[test]
fn a_former_url_redirects() {
    let (annal, server, _) = served();
    annal.call("write", titled("old"));
    annal.json(&["publish", "post:docs/old"]);
    annal.call("write", json!({"ops": {"op": "post.move", "address": "post:docs/old", "to": "post:docs/né w"}}));
    annal.json(&["publish", "post:docs/né w"]);
    let moved = server.visitor().get("/api/v2/cda/docs/old");
    assert_eq!((moved.status, moved.header("location")), (301, "/api/v2/cda/docs/n%C3%A9%20w"));
    assert_eq!(server.visitor().get(moved.header("location")).ok()["data"]["title"], "old");
}

#[test]
fn a_private_site_needs_a_key_and_stays_out_of_shared_caches() {
    let (annal, server, agent) = served();
    annal.call("write", titled("a"));
    annal.json(&["publish", "post:docs/a"]);
    annal.call("write", json!({"ops": {"op": "site.upsert", "address": "site:docs", "data": {"private": true}}}));
    for path in ["/api/v2/cda/docs/a", "/api/v2/cda/docs"] {
        let reply = agent.get(path);
        assert_eq!((reply.status, reply.header("cache-control")), (200, "private, no-cache"));
        let guess = server.visitor().with_header("If-None-Match", reply.header("etag"));
        assert_eq!(guess.get(path).problem()["code"], "unauthenticated");
    }
}
