use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;

use super::{Notes, names, note};
use crate::support::Annal;

/// A stopped store whose index holds one post.
fn indexed(word: &str) -> Annal {
    let notes = Notes::new();
    notes.write([note("a", "", word)]);
    assert_eq!(notes.drafts(word), ["a"]);
    notes.server.stop();
    notes.annal
}

fn folder(annal: &Annal) -> PathBuf {
    annal.data.join("views/search")
}

fn segment_files(annal: &Annal) -> BTreeSet<PathBuf> {
    let files = fs::read_dir(folder(annal)).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension != "json" && extension != "lock")).collect()
}

/// Counts documents that are only marked as deleted, too.
fn documents_with(annal: &Annal, word: &str) -> u64 {
    let index = tantivy::Index::open_in_dir(folder(annal)).unwrap();
    let term = tantivy::Term::from_field_text(index.schema().get_field("text").unwrap(), word);
    index.reader().unwrap().searcher().doc_freq(&term).unwrap()
}

fn search(annal: &Annal, q: &str) -> Vec<String> {
    names(&annal.call("find", json!({"q": q})))
}

#[test]
fn a_sound_index_is_kept_and_any_other_is_rebuilt() {
    let annal = indexed("ash");
    let (index, meta) = (folder(&annal), folder(&annal).join("meta.json"));
    let segments = || segment_files(&annal);
    let edit_meta = |old, new| fs::write(&meta, fs::read_to_string(&meta).unwrap().replace(old, new)).unwrap();
    let garble = |file: PathBuf| {
        let mut bytes = fs::read(&file).unwrap();
        bytes[0] ^= 1;
        fs::write(file, bytes).unwrap();
    };
    let cases: [(bool, &dyn Fn()); 6] = [
        (true, &|| ()),
        (false, &|| edit_meta("{", "[")),
        (false, &|| edit_meta(r#"\"version\":"#, r#"\"version\":9"#)),
        (false, &|| garble(segments().pop_first().unwrap())),
        (false, &|| fs::remove_file(segments().pop_first().unwrap()).unwrap()),
        (false, &|| {
            fs::remove_dir_all(&index).unwrap();
            fs::rename(folder(&indexed("elm")), &index).unwrap();
        }),
    ];
    for (case, (is_kept, harm)) in cases.into_iter().enumerate() {
        let before = segments();
        harm();
        assert_eq!((search(&annal, "ash"), search(&annal, "elm")), (vec!["a".to_owned()], vec![]), "case {case}");
        assert_eq!(segments() == before, is_kept, "case {case}");
    }
}

#[test]
fn an_erasure_amid_searches_leaves_nothing_in_the_index() {
    let (notes, secret, is_erased) = (Notes::new(), "quokka", AtomicBool::new(false));
    notes.write([note("gone", "", secret), note("kept", "", "")]);
    assert_eq!(notes.drafts(secret), ["gone"]);
    assert_eq!(documents_with(&notes.annal, secret), 1);
    let before = segment_files(&notes.annal);
    std::thread::scope(|scope| {
        let agent = &notes.agent;
        scope.spawn(|| {
            for round in (0..).take_while(|_| !is_erased.load(Relaxed)) {
                agent.call("write", json!({"ops": [note("kept", "", &round.to_string())]}));
                agent.call("find", json!({"q": "kept"}));
            }
        });
        let erased = notes.annal.run(&["erase", "post:s/gone", "--yes", "--json"]);
        is_erased.store(true, Relaxed);
        erased.ok();
    });
    assert_eq!((notes.drafts(secret), notes.drafts("kept")), (vec![], vec!["kept".to_owned()]));
    notes.server.stop();
    assert_eq!(documents_with(&notes.annal, secret), 0);
    assert!(segment_files(&notes.annal).is_disjoint(&before));
}

#[test]
fn a_catch_up_of_several_steps_misses_nothing() {
    let notes = Notes::new();
    for batch in 0..3 {
        notes.write((0..7000).map(|number| note(&format!("{batch}-{number}"), "", &format!("w{number}"))));
    }
    notes.write([note("0-1", "", "edited")]);
    assert_eq!(notes.drafts("w1"), ["1-1", "2-1"]);
    notes.server.stop();
    fs::remove_dir_all(folder(&notes.annal)).unwrap();
    for number in [0, 5999, 6000, 6999] {
        assert_eq!(search(&notes.annal, &format!("w{number}")), [0, 1, 2].map(|batch| format!("{batch}-{number}")));
    }
    assert_eq!(search(&notes.annal, "edited"), ["0-1"]);
}
