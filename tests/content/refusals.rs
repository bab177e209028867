use super::*;

#[test]
fn the_example_of_a_refusal_works_when_sent() {
    let world = World::new();
    world.agent.one(titled("installing", "Installing"));
    for (operation, arguments, meant) in [
        ("write", json!({"ops": [page("a", json!({"HEADLINE": "A"}))]}), json!("title")),
        ("write", json!({"ops": [with(titled("b", "B"), json!({"type": "page"}))]}), json!("Page")),
        ("write", json!({"ops": [with(titled("c", "C"), json!({"op": "post.create"}))]}), json!("post.upsert")),
        ("write", json!({"ops": [with(titled("d", "D"), json!({"expects": "any"}))]}), json!("expect")),
        ("write", json!({"ops": [titled("e", "E")], "dry_run": true}), json!("dryRun")),
        ("write", json!({"ops": [page("f", json!({"n": "3"}))]}), Value::Null),
        ("write", json!({"ops": 7}), Value::Null),
        ("read", json!({"address": "post:s/instaling"}), json!("post:s/installing")),
        ("read", json!({"address": "s/installing"}), json!("post:s/installing")),
        ("read", json!({"address": "type:Pag"}), json!("type:Page")),
        ("read", json!({"address": "post:s/installing", "fields": "text"}), json!("body")),
        ("read", json!({}), Value::Null),
        ("find", json!({"query": "installing"}), json!("q")),
        ("find", json!({"where": {"tag": "x"}, "limit": 5000}), Value::Null),
        ("changes", json!({"since": "2027-01-01T00:00:00"}), Value::Null),
        ("publish", json!({"address": "post:s/installing", "when": "2001-01-01T00:00:00Z"}), Value::Null),
    ] {
        let problem = world.agent.try_call(operation, arguments).problem();
        assert_eq!(problem["didYouMean"], meant, "{problem}");
        assert!(problem["example"].is_object(), "{problem}");
        world.agent.call(operation, problem["example"].clone());
    }
}

#[test]
fn input_past_a_limit_or_out_of_form_changes_nothing() {
    let world = World::new();
    let head = world.head();
    let half = "x".repeat(5 << 20);
    for (ops, code) in [
        (json!(vec![op("site.upsert", "site:t"); 10_001]), "too-large"),
        (json!([page("a", json!({"title": half, "body": half}))]), "too-large"),
        (json!([titled(&"a".repeat(1025), "A")]), "too-large"),
        (json!([titled(&"a/".repeat(33), "A")]), "too-large"),
        (json!([titled("../a", "A")]), "invalid-arguments"),
        (json!([titled("a\u{1b}[2J", "A")]), "invalid-arguments"),
        (json!([with(titled("a", "A"), json!({"expect": "1234"}))]), "invalid-arguments"),
        (json!([with(titled("a", "A"), json!({"merge": true}))]), "invalid-arguments"),
        (json!([op("post.upsert", "site:s")]), "invalid-arguments"),
        (json!([with(op("site.upsert", "site:s"), json!({"data": {"url": "javascript:alert(1)"}}))]), "invalid-value"),
        (
            json!([with(op("type.upsert", "type:T"), json!({"data": {"fields": [{"name": "a"}, {"name": "a"}]}}))]),
            "invalid-value",
        ),
    ] {
        assert!(world.agent.refused(ops, code).to_string().len() < 4000);
    }
    assert_eq!(world.head(), head);
}

#[test]
fn arguments_may_come_as_json_text_but_values_are_never_coerced() {
    let world = World::new();
    let ops = json!([page("a", json!({"title": "[1]", "extra": "true"}))]).to_string();
    world.agent.call("write", json!({"ops": ops, "dryRun": "false"}));
    assert_eq!(world.agent.read("post:s/a")["data"], json!({"title": "[1]", "extra": "true"}));
}

#[test]
fn an_example_that_drops_or_guesses_anything_writes_nothing() {
    let world = World::new();
    let head = world.agent.write(json!([titled("draft1", "D")]))["cursor"].take();
    for op in [
        with(op("post.publish", "post:s/draft1"), json!({"publishAt": "2999-01-01T00:00:00Z"})),
        op("post.publish", "post:s/draft2"),
        page("draft1", json!({"date": "1/2/2024"})),
    ] {
        world.agent.call("write", world.agent.try_call("write", json!({"ops": [op]})).problem()["example"].take());
    }
    assert_eq!(world.head(), head);
}
