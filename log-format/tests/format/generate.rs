//! Seeded random inputs.

use annal_log_format::facts::{FieldChange, Label, Stored, Update};
use annal_log_format::{
    Chunk, Content, Digest, Event, Fact, FieldId, Id, Meta, Origin, Salt, Splice, Timestamp, Value,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::golden;
use crate::log::Batch;

/// The same cases on every run, so a failure replays without a file.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Characters of every UTF-8 length.
pub fn text() -> impl Strategy<Value = String> {
    vec(select(&['a', 'b', ' ', '\0', 'é', '語', '🌍'][..]), 0..8).prop_map(String::from_iter)
}

/// Numbers of every encoded length.
pub fn number() -> impl Strategy<Value = u64> {
    (any::<u64>(), 0..64).prop_map(|(bits, shift)| bits >> shift)
}

pub fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        number().prop_map(|number| Value::Integer(number.into())),
        any::<i64>().prop_map(|number| Value::Integer(number.into())),
        any::<f64>().prop_filter_map("not finite", Value::number),
        text().prop_map(|text| Value::Text(text.into())),
        id().prop_map(Value::Ref),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::List),
            btree_map(text(), inner.clone(), 0..4).prop_map(Value::Map),
            btree_map(field(), inner, 0..4).prop_map(Value::Group),
        ]
    })
}

/// Commits whose bodies are all present.
pub fn history() -> impl Strategy<Value = Vec<Batch>> {
    let metas: Vec<_> = golden::samples().into_iter().map(|sample| sample.meta).collect();
    let batch = (select(metas), proptest::option::of(text()), 0..3_u64, vec(event(), 1..12));
    vec(batch, 1..4).prop_map(|batches| {
        let mut time = Timestamp(0);
        let stamp = |(meta, message, pause_ms, events)| {
            time.0 += pause_ms;
            (Meta { time, message, ..meta }, events)
        };
        batches.into_iter().map(stamp).collect()
    })
}

fn event() -> impl Strategy<Value = Event> {
    let samples: Vec<_> = golden::samples().into_iter().flat_map(|sample| sample.events).collect();
    let origins: Vec<Origin> = samples.iter().map(|event| event.header.origin).collect();
    // A stray erasure would excuse bodies that a test removes.
    let facts = samples.iter().filter_map(Event::fact).filter(|fact| !matches!(fact, Fact::PostErased(_)));
    let fact = prop_oneof![select(facts.cloned().collect::<Vec<_>>()), update()];
    (id(), proptest::option::of(id()), select(origins), any::<[u8; 16]>(), fact, vec(chunk(), 0..3)).prop_map(
        |(subject, site, origin, salt, fact, chunks)| {
            Event::new(subject, site, origin, Content { salt: Salt(salt), fact, payload: chunks.into() })
        },
    )
}

fn update() -> impl Strategy<Value = Fact> {
    (id(), text(), btree_map(field(), proptest::option::of(value()), 0..3)).prop_map(|(type_id, url, values)| {
        let changes = values.into_iter().map(|(field, to)| FieldChange { field, to: to.map(Stored::Short) }).collect();
        Fact::PostUpdated(Update { label: Label { type_id, url, digest: Digest::default() }, links: None, changes })
    })
}

fn chunk() -> impl Strategy<Value = Chunk> {
    let splice = (any::<usize>(), 0..300_usize, text());
    prop_oneof![
        value().prop_map(Chunk::Whole),
        // Long and repetitive, so it is compressed.
        (text(), 0..200_usize).prop_map(|(text, times)| Chunk::Whole(text.repeat(times).as_str().into())),
        // Long and random, so it fills records.
        vec(id().prop_map(Value::Ref), 0..200).prop_map(|refs| Chunk::Whole(Value::List(refs))),
        vec(splice.prop_map(|(offset, delete, insert)| Splice { offset, delete, insert }), 0..3)
            .prop_map(Chunk::Splices),
    ]
}

fn id() -> impl Strategy<Value = Id> {
    any::<u64>().prop_map(Id::from_number)
}

fn field() -> impl Strategy<Value = FieldId> {
    number().prop_map(|number| FieldId(number as u32))
}
