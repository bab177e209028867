use super::*;

#[test]
fn visitors_get_no_hint_of_drafts() {
    let world = World::new();
    let hidden =
        json!({"op": "post.upsert", "address": "post:private/secret", "type": "Page", "data": {"title": "Secret"}});
    let public = page("a", json!({"title": "Live", "see": ["post:s/draft/b", "post:private/secret"]}));
    let private = with(op("site.upsert", "site:private"), json!({"data": {"private": true}}));
    world.agent.write(json!([private, hidden, titled("draft/b", "Draft"), public]));
    let released = world.agent.call("publish", json!({"address": ["post:s/a", "post:private/secret"]}));
    assert_eq!(released["needs"], json!(["post:s/draft/b"]));
    let get = |path: &str| world.server.visitor().get(&format!("/api/v2/cda/{path}"));
    let before = [get("s/a"), get("s")];
    world.agent.one(titled("a", "Unpublished words"));
    for (earlier, later) in before.iter().zip([get("s/a"), get("s")]) {
        assert_eq!((&earlier.body, earlier.header("etag")), (&later.body, later.header("etag")));
    }
    assert_eq!(world.live("a"), json!({"title": "Live", "see": []}));
    assert_eq!(get("s/draft/b").body.replace("draft/b", "x"), get("s/x").body);
    let by_reference = "s?where=%7B%22see%22%3A%22post%3As%2Fdraft%2Fb%22%7D";
    for empty in [
        "s?q=unpublished",
        "s?folder=draft",
        "s?folder=nowhere",
        "s?type=Nothing",
        "s?folder=folder:private/",
        by_reference,
    ] {
        assert_eq!(get(empty).ok(), json!({"items": []}), "{empty}");
    }
    assert_eq!(column(&get("s?q=live&type=Page").ok()["items"], "title"), ["Live"]);
    assert_eq!([get("s?state=draft").status, get("s?at=start").status, get("private/secret").status], [400, 400, 401]);
}
