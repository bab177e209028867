use serde_json::json;

use super::{Notes, define, names, note, op};

#[test]
fn words_and_phrases_match_in_any_script_and_spelling() {
    let notes = Notes::new();
    let mut nested = note("nested", "", "");
    nested["data"]["extra"] = json!({"tags": ["red", "panda"]});
    notes.write([
        note("fox", "Quick", "brown fox, version 1.75"),
        note("dog", "Cafe\u{301}", "fox and brown dog 1 of 75"),
        note("tokyo", "東京都", "Rust言語 서울에서 ภาษาไทยง่าย"),
        note("kyoto", "京都の東", "ΟΔΟΣ Straße"),
        nested,
    ]);
    for (q, expected) in [
        ("FOX brown", "dog fox"),
        ("fox quick", "fox"),
        ("\"brown fox\"", "fox"),
        ("\"quick brown\"", ""),
        ("1.75", "fox"),
        ("CAFÉ", "dog"),
        ("οδος strasse", "kyoto"),
        ("東京", "tokyo"),
        ("京都", "kyoto tokyo"),
        ("rust 서울 ไทย", "tokyo"),
        ("panda nested", "nested"),
        ("\"red panda\"", ""),
        ("-dog AND (\"fox*", "dog"),
        ("?!", ""),
    ] {
        let mut found = notes.drafts(q);
        found.sort();
        assert_eq!(found.join(" "), expected, "{q}");
    }
}

#[test]
fn the_title_counts_most_even_after_it_becomes_another_field() {
    let notes = Notes::new();
    notes.write([note("a", "pear", "apple"), note("b", "apple", "pear")]);
    assert_eq!(notes.drafts("apple"), ["b", "a"]);
    let mut renamed = define("Note", "lead", "title");
    renamed["data"]["fields"][0]["was"] = json!("Title");
    renamed["data"]["fields"][1]["was"] = json!("body");
    notes.write([renamed]);
    assert_eq!(notes.drafts("apple"), ["a", "b"]);
}

#[test]
fn site_and_type_narrow_a_search() {
    let notes = Notes::new();
    let (mut memo, mut abroad) = (note("memo", "word", ""), note("", "word", ""));
    (memo["type"], abroad["address"]) = (json!("Memo"), json!("post:t/abroad"));
    notes.write([note("note", "word", ""), memo, abroad]);
    assert_eq!(notes.find(json!({"q": "word", "site": "t"})), ["abroad"]);
    assert_eq!(notes.find(json!({"q": "word", "type": "Memo"})), ["memo"]);
    assert_eq!(notes.find(json!({"q": "word", "site": "s", "type": "Note"})), ["note"]);
}

#[test]
fn pages_fit_together_when_scores_tie() {
    let notes = Notes::new();
    let all: Vec<_> = (0..30).map(|number| format!("n{number}")).collect();
    for part in all.chunks(10).chain([&all[3..5]]) {
        notes.write(part.iter().map(|name| note(name, "same", &format!("x{}", part.len()))));
        notes.drafts("same");
    }
    let (mut arguments, mut found) = (json!({"q": "same", "limit": 7}), Vec::new());
    loop {
        let page = notes.agent.call("find", arguments.clone());
        found.extend(names(&page));
        let Some(next) = page.get("next") else { break };
        arguments["after"] = next.clone();
    }
    assert_eq!(found, all);
}

#[test]
fn visitors_learn_nothing_of_drafts() {
    let notes = Notes::new();
    notes.write([note("a", "other", "old and long"), note("b", "old", "old"), op("publish", "a"), op("publish", "b")]);
    notes.write([note("a", "other", "secret"), note("c", "old", "secret")]);
    assert_eq!(notes.live("old"), ["a", "b"]);
    assert_eq!(notes.live("secret"), [""; 0]);
    assert_eq!(notes.drafts("old"), ["b", "c"]);
}

#[test]
fn like_ranks_by_shared_words_and_leaves_out_the_post() {
    let notes = Notes::new();
    notes.write([
        note("far", "Bread", "flour and a lifetime"),
        note("near", "Lifetimes", "borrow checker lifetime"),
        note("source", "Borrowing", "borrow checker lifetime"),
        note("none", "Tea", "leaves"),
    ]);
    assert_eq!(notes.find(json!({"like": "post:s/source"})), ["near", "far"]);
    assert_eq!(notes.find(json!({"like": "post:s/source", "q": "flour"})), ["far"]);
    assert_eq!(notes.find(json!({"like": "post:s/none"})), [""; 0]);
}
