use serde_json::json;

use super::{blog, files, note, write};
use crate::support::Annal;

#[test]
fn a_key_is_shown_once_and_stored_nowhere() {
    let annal = Annal::new();
    let key = annal.run(&["key", "create", "bot", "--may-publish"]).stdout.trim().to_owned();
    assert_eq!(annal.run(&["call", "context", "{}", "--key", &key]).code, 0);
    let listed = annal.json(&["key", "list"]);
    assert_eq!((&listed["keys"][0]["name"], &listed["keys"][0]["mayPublish"]), (&json!("bot"), &json!(true)));
    assert!(!listed.to_string().contains(&key));
    assert!(files::holding(&annal.data, &key).is_empty());
}

#[test]
fn names_that_are_taken_or_unknown_are_refused() {
    let annal = blog();
    assert_eq!(annal.refused(&["key", "create", "agent"])["code"], "occupied");
    assert_eq!(annal.refused(&["key", "create", "owner"])["code"], "invalid-arguments");
    assert_eq!(annal.refused(&["key", "revoke", "agnet"])["didYouMean"], "agent");
    assert_eq!(annal.run(&["key", "create", "boss", "--role", "owner"]).code, 2);
}

#[test]
fn a_new_key_of_a_revoked_name_is_the_same_agent_and_the_old_secret_stays_dead() {
    let annal = blog();
    let (old, server) = (annal.key("bot", &[]), annal.serve(&[]));
    let save = json!({"op": "cursor.save", "address": "cursor:seen", "data": {"at": write(&annal, [note("a")])}});
    server.client(&old).call("write", json!({"ops": [save]}));
    assert_eq!(annal.json(&["key", "revoke", "bot"]), annal.json(&["key", "revoke", "bot"]));
    let new = annal.json(&["key", "create", "bot"]);
    assert_eq!(new["rotated"], true);
    let changes = |key: &str| server.client(key).try_call("changes", json!({"since": "cursor:seen"})).status;
    assert_eq!([changes(&old), changes(new["key"].as_str().unwrap())], [401, 200]);
}

#[test]
fn no_key_reaches_administration() {
    let annal = blog();
    let key = annal.key("bot", &["--may-publish"]);
    let commands = [
        "key create other",
        "key list",
        "log verify",
        "log export",
        "log import",
        "replay",
        "erase post:blog/a --yes",
        "backup copy",
        "restore copy",
        "webhook list",
    ];
    for command in commands {
        let arguments: Vec<_> = command.split(' ').chain(["--key", &key]).collect();
        assert_eq!(annal.refused(&arguments)["code"], "forbidden", "{command}");
    }
}
