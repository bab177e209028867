use super::*;

#[test]
fn the_past_reads_as_it_did_through_moves_deletes_and_changes_of_type() {
    let world = World::new();
    let then = world
        .agent
        .write(json!([titled("x/a", "A"), page("b", json!({"title": "B", "n": 1, "see": ["post:s/x/a"]}))]))["cursor"]
        .take();
    let look = |at: &Value| {
        let read = world.agent.call("read", json!({"address": ["post:s/b", "folder:s/x", "type:Page"], "at": at}));
        [read, world.agent.call("find", json!({"where": {"n": 1}, "sort": "title", "type": "Page", "at": at}))]
    };
    let before = look(&Value::Null);
    world
        .agent
        .write(json!([with(op("post.move", "post:s/x/a"), json!({"to": "post:s/c"})), titled("x/a", "Successor")]));
    world.agent.confirmed(json!([with(
        op("type.upsert", "type:Page"),
        json!({"data": {"fields": [{"name": "name", "was": "title"}]}})
    )]));
    world.agent.confirmed(json!([op("site.delete", "site:s")]));
    assert_eq!(look(&then), before);
    let first = world.agent.call("changes", json!({"since": "start", "address": "folder:s/x", "limit": 1}))["changes"]
        [0]
    .take();
    assert_eq!(look(&first["cursor"]), before, "a cursor inside a commit stands for its end");
}

#[test]
fn a_restore_makes_the_draft_what_it_was() {
    let world = World::new();
    let first = world.agent.write(json!([page("a", json!({"title": "A", "body": prose(5)}))]));
    world.agent.write(json!([
        page("a", json!({"title": "B", "n": 1})),
        with(op("post.move", "post:s/a"), json!({"to": "post:s/b"}))
    ]));
    world.agent.confirmed(json!([op("post.delete", "post:s/b")]));
    let restored = world.agent.one(with(op("post.restore", "post:s/b"), json!({"at": first["cursor"]})));
    assert_eq!((&restored["outcome"], &restored["digest"]), (&json!("restored"), &first["results"][0]["digest"]));
}

#[test]
fn every_version_of_a_long_text_reads_back_and_each_line_has_its_author() {
    let world = World::new();
    let (mut body, mut versions) = (prose(150), Vec::new());
    world.agent.one(page("a", json!({"title": "A", "body": body})));
    for line in 0..140 {
        body = body.replace(&format!("Line {line} "), &format!("Zeile {line} \u{fc} "));
        let author = if line < 100 { &world.maria } else { &world.drafter };
        versions.push((author.write(json!([forced(page("a", json!({"body": body})))]))["cursor"].take(), body.clone()));
    }
    world.maria.one(forced(page("a", json!({"body": format!("A new first line\n{body}")}))));
    let world = world.restart(|| ());
    for (at, body) in versions.iter().rev() {
        assert_eq!(
            world.agent.call("read", json!({"address": "post:s/a", "at": at}))["items"][0]["data"]["body"],
            *body
        );
    }
    let blame =
        world.agent.call("read", json!({"address": "post:s/a", "include": "blame"}))["items"][0]["blame"]["body"]
            .take();
    assert_eq!(column(&blame, "by"), [vec!["maria"; 101], vec!["drafter"; 40], vec!["agent"]].concat());
    assert_eq!((&blame[141]["line"], &blame[141]["lines"]), (&json!(142), &json!(10)));
}

#[test]
fn one_call_says_what_was_live_at_a_time_and_who_published_it() {
    let world = World::new();
    world.agent.write(json!([titled("a", "First"), op("post.publish", "post:s/a"), titled("a", "Second")]));
    world.maria.one(forced(op("post.publish", "post:s/a")));
    world.agent.one(titled("a", "Third"));
    let time = world.agent.call("changes", json!({"limit": 1}))["changes"][0]["time"].take();
    std::thread::sleep(std::time::Duration::from_millis(2));
    world.agent.one(op("post.publish", "post:s/a"));
    let asked = json!({"address": "post:s/a", "state": "published", "until": time, "net": true, "diff": true});
    let row = world.agent.call("changes", asked)["changes"][0].take();
    assert_eq!((&row["by"], &row["diff"]["title"]["to"]), (&json!("maria"), &json!("Second")));
}
