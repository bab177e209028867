use super::*;

fn stocked() -> World {
    let world = World::new();
    world.agent.write(json!([
        page("1", json!({"title": "beta", "n": 10, "tags": ["rust", "web"], "date": "2024-01-01T00:30:00+01:00"})),
        page(
            "2",
            json!({"title": "Alpha", "n": 9.5, "tags": ["rust"], "date": "2024-01-01", "extra": {"team": "core"}})
        ),
        page("10", json!({"title": "Gamma ray", "see": ["post:s/1"]})),
        op("post.publish", "post:s/1"),
    ]));
    world
}

#[test]
fn filters_and_orders_combine() {
    let world = stocked();
    for (arguments, urls) in [
        (json!({}), "1 2 10"),
        (json!({"where": {"tags": "rust", "date": {"gte": "2024-01-01"}}}), "2"),
        (json!({"where": {"tags": {"ne": "web"}}}), "2 10"),
        (json!({"where": {"n": {"gt": 9.5, "lte": 10}}}), "1"),
        (json!({"where": {"n": null}}), "10"),
        (json!({"where": {"title": {"contains": "RAY"}}}), "10"),
        (json!({"where": {"title": ["beta", "Alpha"]}}), "1 2"),
        (json!({"where": {"extra.team": "core"}}), "2"),
        (json!({"where": {"see": "post:s/1/"}}), "10"),
        (json!({"sort": "title"}), "2 1 10"),
        (json!({"sort": "-date"}), "2 1 10"),
        (json!({"sort": "-url", "status": "draft", "type": "Page", "site": "s"}), "10 2"),
        (json!({"state": "published"}), "1"),
        (json!({"q": "rust", "where": {"n": 9.5}}), "2"),
    ] {
        assert_eq!(world.agent.found(arguments.clone()).join(" ").replace("post:s/", ""), urls, "{arguments}");
    }
    let item = world.agent.call("find", json!({"limit": 1}))["items"][0].take();
    assert_eq!((&item["title"], &item["data"]), (&json!("beta"), &Value::Null));
}

#[test]
fn pages_neither_skip_nor_repeat_while_posts_are_added() {
    for sort in [Value::Null, json!("title")] {
        let (world, mut after, mut seen) = (stocked(), Value::Null, Vec::new());
        loop {
            let mut found = world.agent.call("find", json!({"sort": sort, "limit": 1, "after": after}));
            seen.extend(column(&found["items"], "address"));
            world.agent.one(titled(&format!("0/{}", seen.len()), "A first"));
            after = found["next"].take();
            if after.is_null() {
                break;
            }
        }
        seen.sort();
        assert_eq!(seen, ["post:s/1", "post:s/10", "post:s/2"]);
    }
}

#[test]
fn a_read_of_several_carries_each_error_and_what_was_asked_for() {
    let world = stocked();
    let asked = json!({"address": ["post:s/1", "post:s/none"], "fields": "title", "include": ["refs", "count"]});
    let items = world.agent.call("read", asked)["items"].take();
    assert_eq!((&items[0]["data"], &items[0]["refs"]["from"]), (&json!({"title": "beta"}), &json!(["post:s/10"])));
    assert_eq!((&items[0]["count"]["characters"], &items[1]["error"]["code"]), (&json!(4), &json!("not-found")));
    assert_eq!(world.agent.read("site:s")["children"], json!(["post:s/1", "post:s/2", "post:s/10"]));
}
